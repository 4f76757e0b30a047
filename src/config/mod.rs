//! The settings: `config.toml`, and the flags that beat it.

mod globs;
mod settings;
mod source;
mod values;

pub use settings::*;
pub use source::{FILE_NAME, Source};

//! Linux's own calls.

pub mod children;
mod files;
mod memory;
mod permissions;
mod process;

pub use files::*;
pub use memory::memory_limit;
pub use permissions::*;
pub use process::Process;

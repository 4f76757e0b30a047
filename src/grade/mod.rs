//! Judges other people's work: their tests, their outputs and their programs.

mod check;
mod comparison;
mod files;
mod find;
mod names;
mod pairing;
mod suite;

pub use check::{Checker, Finding, Test};
pub use files::{name_of, open_input};
pub use find::{Answers, find};
pub use suite::write_suite;

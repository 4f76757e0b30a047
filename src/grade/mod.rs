//! Judges other people's work: their tests, their outputs and their programs.

mod check;
mod comparison;
mod failure;
mod files;
mod find;
mod names;
mod pairing;
mod program;
mod reaper;
mod shrink;
mod suite;
mod tester;
mod trial;

pub use check::{Checker, Finding, Test};
pub use failure::Failure;
pub use files::{name_of, open_input};
pub use find::{AnswerSource, find};
pub use program::Program;
pub use reaper::Reaper;
pub use shrink::Shrinking;
pub use suite::write_suite;
pub use tester::Tester;
pub use trial::{Selection, Trial};

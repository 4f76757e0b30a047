//! Answers, plans and refusals as text, JSON and HTML.

mod diagnostic;
mod drawing;
mod explain;
mod format;
mod html;
mod json;
mod output;
mod plain;

use std::io;

pub use diagnostic::Diagnostic;
pub use explain::Explanation;
pub use format::Format;
pub use html::{Section, write_page};
pub use json::Json;
pub(crate) use output::Spelling;
pub use plain::Plain;

use crate::puzzle::{Refusal, Sink, Summary};

/// The account of one file, in one format.
pub trait Report: Sink {
    /// Called once, after the last answer.
    fn finish(&mut self, verdict: Result<&Summary, &Refusal>) -> io::Result<()>;
}

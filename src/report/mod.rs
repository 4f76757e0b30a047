//! Answers, plans and refusals as text, JSON and HTML.

mod account;
mod diagnostic;
mod drawing;
mod explain;
mod explain_flips;
mod explain_stones;
mod format;
mod html;
mod json;
mod one_case;
mod output;
mod plain;
mod wording;

pub use account::Report;
pub use diagnostic::Diagnostic;
pub use explain::Explanation;
pub use format::{Format, Part};
pub use one_case::OneCase;
pub(crate) use output::Spelling;
pub use plain::{Plain, answer_lines};

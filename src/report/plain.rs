//! The answer file: one line a case, and nothing else.

use std::io::{self, Write};

use super::Report;
use super::output::{Output, Spelling};
use crate::puzzle::{Answer, Refusal, Sink, Summary};

/// The text of an answer file.
pub fn answer_lines(answers: &[Answer]) -> String {
    let mut text = Vec::new();
    Spelling::LINES.append(answers, &mut text);
    String::from_utf8_lossy(&text).into_owned()
}

/// Writes the answers as a judge's solution would.
pub struct Plain<W>(Output<W>);

impl<W: Write> Plain<W> {
    /// A report that writes to `destination`.
    pub fn new(destination: W) -> Self {
        Self(Output::new(destination))
    }
}

impl<W: Write> Sink for Plain<W> {
    fn answers(&mut self, answers: &[Answer]) -> io::Result<()> {
        Spelling::LINES.append(answers, self.0.held());
        self.0.pass_on_if_full()
    }
}

impl<W: Write> Report for Plain<W> {
    fn finish(&mut self, verdict: Result<&Summary, &Refusal>) -> io::Result<()> {
        if verdict.is_err() && self.0.take_back() { Ok(()) } else { self.0.pass_on() }
    }
}

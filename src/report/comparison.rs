//! Compares the answers with a file of expected ones, token by token, as they stream past.

use std::io::{self, Read};

use super::Report;
use super::output::Spelling;
use crate::puzzle::{Answer, Error, Refusal, Sink, Summary, Tokens};
use crate::text::printable;

/// Follows one answer file up to its first difference.
pub struct Comparison<'a> {
    expected: Tokens<'a>,
    cases: usize,
    spelt: Vec<u8>,
    difference: Option<String>,
}

impl<'a> Comparison<'a> {
    /// A comparison with the answers in `expected`.
    pub fn new(expected: impl Read + 'a) -> Self {
        Self { expected: Tokens::new(expected), cases: 0, spelt: Vec::new(), difference: None }
    }

    /// The first difference, in words.
    pub fn into_difference(self) -> Option<String> {
        self.difference
    }

    fn compare(&mut self, answers: &[Answer]) -> Result<Option<String>, Error> {
        self.spelt.clear();
        Spelling::LINES.append(answers, &mut self.spelt);
        let first = self.cases + 1;
        self.cases += answers.len();
        if self.expected.skip_exactly(&self.spelt)? {
            return Ok(None);
        }
        let lines = self.spelt.split(|&byte| byte == b'\n');
        for ((spelt, answer), case) in lines.zip(answers).zip(first..) {
            let says = match self.expected.next_token()? {
                Some(token) if token == spelt => continue,
                Some(token) => format!("says {}", printable(token)),
                None => "has ended".into(),
            };
            return Ok(Some(format!("case {case}: the file {says}, but the answer is {answer}")));
        }
        Ok(None)
    }

    fn compare_end(&mut self) -> Result<Option<String>, Error> {
        let case = self.cases + 1;
        let extra = self.expected.next_token()?.map(printable);
        Ok(extra.map(|token| {
            format!("case {case}: the file says {token}, but the input has no such case")
        }))
    }

    /// Runs a step unless a difference is known. An answer file that is not text is one too.
    fn step(
        &mut self,
        step: impl FnOnce(&mut Self) -> Result<Option<String>, Error>,
    ) -> io::Result<()> {
        if self.difference.is_none() {
            self.difference = match step(self) {
                Ok(difference) => difference,
                Err(Error::Refused(refusal)) => Some(refusal.cause),
                Err(Error::Io(error)) => return Err(error),
            };
        }
        Ok(())
    }
}

impl Sink for Comparison<'_> {
    fn answers(&mut self, answers: &[Answer]) -> io::Result<()> {
        self.step(|comparison| comparison.compare(answers))
    }
}

impl Report for Comparison<'_> {
    fn finish(&mut self, _verdict: Result<&Summary, &Refusal>) -> io::Result<()> {
        self.step(Self::compare_end)
    }
}

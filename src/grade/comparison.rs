//! Compares an output with the answers as a judge does: word by word, with any white space between.

use std::io::{self, BufRead, BufReader, Read};

use crate::puzzle::{Answer, Refusal, Sink, Summary};
use crate::report::{Report, Spelling};
use crate::text::{self, printable};

/// A word is cut here. No answer is as long.
const LONGEST_WORD: usize = 40;
/// So many answers are compared at once, which is a small part of the reader's buffer.
const BATCH: usize = 256;

/// Follows one output up to its first difference, as the answers stream past.
pub struct Comparison<'a> {
    output: BufReader<Box<dyn Read + 'a>>,
    cases: u64,
    lines: Vec<u8>,
    word: Vec<u8>,
    difference: Option<Difference>,
}

/// Where an output first goes wrong.
pub struct Difference {
    pub case: u64,
    /// `None` if the output has ended.
    pub found: Option<String>,
    /// `None` if the cases have ended.
    pub answer: Option<Answer>,
}

impl Difference {
    /// The difference in words. The `subject` is what holds the output, such as "the file".
    pub fn describe(&self, subject: &str) -> String {
        let found = match &self.found {
            Some(word) => format!("says {word}"),
            None => "has ended".into(),
        };
        let truth = match self.answer {
            Some(answer) => format!("the answer is {answer}"),
            None => "the input has no such case".into(),
        };
        format!("case {}: {subject} {found}, but {truth}", self.case)
    }
}

impl<'a> Comparison<'a> {
    pub fn new(output: impl Read + 'a) -> Self {
        let decoded = text::decoded(output);
        let (lines, word) = Default::default();
        Self { output: BufReader::new(Box::new(decoded)), cases: 0, lines, word, difference: None }
    }

    /// Ends the comparison, after the last answer.
    pub fn into_difference(mut self) -> io::Result<Option<Difference>> {
        if self.difference.is_none() && self.read_word()? {
            self.differ(None);
        }
        Ok(self.difference)
    }

    fn compare(&mut self, answers: &[Answer]) -> io::Result<()> {
        self.lines.clear();
        Spelling::LINES.append(answers, &mut self.lines);
        // Most outputs are one answer a line, so the very same bytes come next.
        self.skip_white_space()?;
        if self.output.buffer().starts_with(&self.lines) {
            self.output.consume(self.lines.len());
            self.cases += answers.len() as u64;
            return Ok(());
        }
        let lines = std::mem::take(&mut self.lines);
        for (line, &answer) in lines.split(|&byte| byte == b'\n').zip(answers) {
            if !self.read_word()? || self.word != line {
                self.differ(Some(answer));
                break;
            }
            self.cases += 1;
        }
        Ok(())
    }

    fn differ(&mut self, answer: Option<Answer>) {
        let found = (!self.word.is_empty()).then(|| printable(&self.word));
        self.difference = Some(Difference { case: self.cases + 1, found, answer });
    }

    /// False at the end of the output.
    fn read_word(&mut self) -> io::Result<bool> {
        self.skip_white_space()?;
        self.word.clear();
        while let Some(&byte) = self.output.fill_buf()?.first() {
            if is_white_space(byte) || self.word.len() == LONGEST_WORD {
                break;
            }
            self.word.push(byte);
            self.output.consume(1);
        }
        Ok(!self.word.is_empty())
    }

    fn skip_white_space(&mut self) -> io::Result<()> {
        while self.output.fill_buf()?.first().is_some_and(|&byte| is_white_space(byte)) {
            self.output.consume(1);
        }
        Ok(())
    }
}

/// As C's `isspace`, which judges use.
fn is_white_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

impl Sink for Comparison<'_> {
    fn answers(&mut self, answers: &[Answer]) -> io::Result<()> {
        for batch in answers.chunks(BATCH) {
            if self.difference.is_none() {
                self.compare(batch)?;
            }
        }
        Ok(())
    }
}

impl Report for Comparison<'_> {
    fn finish(&mut self, _verdict: Result<&Summary, &Refusal>) -> io::Result<()> {
        Ok(())
    }
}

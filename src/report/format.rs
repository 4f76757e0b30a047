//! The forms that a result file can take.

use std::io::{self, Write};
use std::path::Path;

use serde::Deserialize;

use super::{Json, Plain, Report, Section, write_page};
use crate::puzzle::{Answer, Plan, Puzzle, Refusal, Sink, Summary};

/// A form of result. The names are those of `results.reports`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// One answer a line.
    #[serde(skip)]
    Plain,
    /// One JSON object.
    Json,
    /// One page.
    Html,
}

impl Format {
    /// Every format, with the plain answers first.
    pub const ALL: [Self; 3] = [Self::Plain, Self::Json, Self::Html];

    /// The usual extension of a file in this format.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Plain => "out",
            Self::Json => "json",
            Self::Html => "html",
        }
    }

    /// A report on `file` that writes to `destination`.
    pub fn report<'a>(self, destination: impl Write + 'a, file: &'a Path) -> Box<dyn Report + 'a> {
        match self {
            Self::Plain => Box::new(Plain::new(destination)),
            Self::Json => Box::new(Json::new(destination, file, false)),
            Self::Html => Box::new(OwnPage(Section::new(file), destination)),
        }
    }
}

/// A page with one section.
struct OwnPage<'a, W>(Section<'a>, W);

impl<W> Sink for OwnPage<'_, W> {
    fn begin(&mut self, puzzle: Puzzle) -> io::Result<()> {
        self.0.begin(puzzle)
    }

    fn answers(&mut self, answers: &[Answer]) -> io::Result<()> {
        self.0.answers(answers)
    }

    fn wants_plan(&self, size: usize) -> bool {
        self.0.wants_plan(size)
    }

    fn planned(&mut self, answer: Answer, plan: &Plan) -> io::Result<()> {
        self.0.planned(answer, plan)
    }
}

impl<W: Write> Report for OwnPage<'_, W> {
    fn finish(&mut self, verdict: Result<&Summary, &Refusal>) -> io::Result<()> {
        self.0.finish(verdict)?;
        write_page(std::slice::from_ref(&self.0), &mut self.1)
    }
}

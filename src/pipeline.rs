//! Bytes in, results out: the one path that every command and worker takes.

use std::fs::File;
use std::io::{self, Read};

use bytesize::ByteSize;

use crate::puzzle::{self, Answer, Error, Options, Plan, Puzzle, Refusal, Sink, Summary};
use crate::report::Report;
use crate::resources::Resources;

/// What a file holds, or why it is refused.
pub type Verdict = Result<Summary, Box<Refusal>>;

/// How files are read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// The choices that the puzzles know.
    pub options: Options,
    /// The most bytes in a file.
    pub max_file_size: ByteSize,
}

/// Is told the size of each piece of a file that has been read. An error abandons the file.
pub type OnRead<'a> = &'a (dyn Fn(usize) -> io::Result<()> + Sync);

/// Answers an open file or pipe into every report, and finishes them. An error is a fault of the
/// machine.
pub fn answer_file(
    file: &File,
    reading: &Reading,
    resources: &Resources,
    on_read: OnRead,
    reports: &mut [&mut dyn Report],
) -> io::Result<Verdict> {
    let _core = resources.occupy_core();
    let metadata = file.metadata()?;
    answer(Observed(file, on_read), metadata.is_file().then_some(metadata.len()), reading, reports)
}

struct Observed<'a>(&'a File, OnRead<'a>);

impl Read for Observed<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(bytes)?;
        self.1(count).map(|()| count)
    }
}

/// Answers `input` into every report, and finishes them. An error is a fault of the machine.
///
/// A `length` that is known beforehand lets an oversized file be refused unread.
pub fn answer(
    input: impl Read,
    length: Option<u64>,
    reading: &Reading,
    reports: &mut [&mut dyn Report],
) -> io::Result<Verdict> {
    let limit = reading.max_file_size.as_u64();
    let mut input = input.take(limit.saturating_add(1));
    let is_known_too_large = length.is_some_and(|length| length > limit);
    let solved = (!is_known_too_large)
        .then(|| puzzle::solve(&mut input, &reading.options, &mut All(reports)));
    let verdict = match solved {
        Some(Err(Error::Io(fault))) => return Err(fault),
        Some(Ok(summary)) if input.limit() > 0 => Ok(summary),
        Some(Err(Error::Refused(refusal))) if input.limit() > 0 => Err(refusal),
        _ => Err(Box::new(Refusal::new(
            format!("the file is larger than limits.max_file_size ({})", reading.max_file_size),
            "split the file, or raise limits.max_file_size",
        ))),
    };
    reports
        .iter_mut()
        .try_for_each(|report| report.finish(verdict.as_ref().map_err(|refusal| &**refusal)))?;
    Ok(verdict)
}

/// Hands each answer to several reports.
struct All<'a, 'b>(&'a mut [&'b mut dyn Report]);

impl Sink for All<'_, '_> {
    fn begin(&mut self, puzzle: Puzzle) -> io::Result<()> {
        self.0.iter_mut().try_for_each(|report| report.begin(puzzle))
    }

    fn answers(&mut self, answers: &[Answer]) -> io::Result<()> {
        self.0.iter_mut().try_for_each(|report| report.answers(answers))
    }

    fn wants_plan(&self, size: usize) -> bool {
        self.0.iter().any(|report| report.wants_plan(size))
    }

    fn planned(&mut self, answer: Answer, plan: &Plan) -> io::Result<()> {
        self.0.iter_mut().try_for_each(|report| report.planned(answer, plan))
    }
}

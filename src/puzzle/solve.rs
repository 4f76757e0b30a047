//! From text to answers: finds the sections of a file, and hands each to its puzzle.

use std::io::Read;

use fearless_simd::Level;

use super::answer::{Answer, StatedAnswer};
use super::detect::{self, detect};
use super::opening::LoneNumber;
use super::options::Options;
use super::refusal::{Error, Refusal};
use super::registry::Puzzle;
use super::rules::Job;
use super::sink::{Answers, Sink};
use super::summary::Summary;
use super::wording::SAVE_AS_UTF8;
use crate::resources::Resources;
use crate::text::{Document, Input, Page, Reader, Shapes, Spot, counted, plural};

/// A run of zero bytes this long is a hole in the file and not a field of a binary format.
const HOLE: usize = 64;

/// Answers every case in `input`, in order. After an error, the answers so far mean nothing.
pub fn solve(input: impl Read, options: &Options, sink: &mut dyn Sink) -> Result<Summary, Error> {
    solve_sharing(
        Input::Stream(Box::new(input)),
        options,
        &Resources::single(),
        Some(Level::new()),
        sink,
    )
}

/// As [`solve`], with cores and memory that other files use too. With no `vectors` the general
/// reader sees every byte. None of that changes the result.
pub fn solve_sharing(
    input: Input,
    options: &Options,
    resources: &Resources,
    vectors: Option<Level>,
    sink: &mut dyn Sink,
) -> Result<Summary, Error> {
    let cells = Puzzle::ALL.iter().filter_map(|puzzle| (puzzle.rules().shape)(options)).collect();
    let shapes = Shapes { cells, impossible: Answer::IMPOSSIBLE_WORD };
    let mut file =
        File { options, resources, shapes: &shapes, sink, summary: None, titles: 0, comments: 0 };
    match Document::open(input, &shapes, vectors)? {
        Document::Plain { mut reader, is_small } => {
            let solved = file.solve_section(&mut reader, is_small);
            solved.map_err(|error| reconsidered(error, &mut reader))?;
            file.finish(Vec::new())
        }
        Document::Page(mut page) => {
            file.solve_page(&mut page, vectors)?;
            Ok(Summary { has_count: false, is_page: true, ..file.finish(page.notes())? })
        }
        Document::NotText(format) => {
            let cause = format!("this is {}, not plain text", format.name);
            Err(Refusal::new(cause, format.remedy).into())
        }
    }
}

/// A file whose sections are being answered.
struct File<'a> {
    options: &'a Options,
    resources: &'a Resources,
    shapes: &'a Shapes,
    sink: &'a mut dyn Sink,
    /// Of the sections so far.
    summary: Option<Summary>,
    titles: u64,
    comments: u64,
}

impl File<'_> {
    fn solve_page(&mut self, page: &mut Page, vectors: Option<Level>) -> Result<(), Error> {
        let mut cases = 0;
        while let Some(line) = page.next_section(cases)? {
            if let Some(line) = page.unreadable_line_above() {
                let cause = "this line cannot be read, and it may be a heading above the next case";
                return Err(Refusal::new(cause, SAVE_AS_UTF8).at(Spot::line(line)).into());
            }
            let (is_small, is_last) = (page.is_small(), page.is_at_last_section());
            let mut reader = page.reader(line, vectors);
            cases = self.solve_section(&mut reader, is_small).map_err(|error| {
                // A last line that is unfinished may yet become a heading.
                let is_unfinished = reader.is_on_unfinished_line();
                let error = error.amended(|refusal| {
                    refusal.cut_short = is_last && (refusal.cut_short || is_unfinished);
                });
                reconsidered(error, &mut reader)
            })?;
            if let Some(summary) = &mut self.summary {
                summary.open_ended &= is_last;
            }
        }
        Ok(())
    }

    /// Answers all that `reader` holds, and returns the number of cases.
    fn solve_section(&mut self, reader: &mut Reader, is_small: bool) -> Result<u64, Error> {
        if !reader.skip_titles(self.shapes)? {
            let has_words = reader.skipped().titles > 0;
            return Err(if has_words { detect::unrecognised() } else { detect::empty() }.into());
        }
        let first_number = LoneNumber::take(reader)?;
        let above = self.summary.as_ref().map(|summary| summary.puzzle);
        let puzzle = match self.options.puzzle {
            Some(puzzle) => puzzle,
            None => detect(reader, first_number.as_ref(), above, self.options)?,
        };
        match above {
            None => self.sink.begin(puzzle)?,
            Some(above) if above == puzzle => {}
            Some(above) => return Err(two_puzzles(above, puzzle, reader).into()),
        }
        let summary = self.summary.get_or_insert_with(|| Summary::new(puzzle));
        let (options, resources) = (self.options, self.resources);
        let job = Job { options, resources, first_number, may_state_answers: is_small };
        let mut answers = Answers::new(self.sink);
        let solved = (puzzle.rules().solve)(reader, &job, &mut answers);
        // Even before a refusal, what the sink has had must not depend on where a batch ended.
        if !matches!(solved, Err(Error::Io(_))) {
            answers.flush()?;
        }
        solved.map_err(|error| {
            error.in_puzzle(puzzle).amended(|refusal| {
                refusal.case = refusal.case.map(|case| summary.cases + case);
            })
        })?;
        self.titles += reader.skipped().titles;
        self.comments += reader.skipped().comments;
        let cases = answers.count();
        summary.add(answers);
        Ok(cases)
    }

    fn finish(self, mut notes: Vec<String>) -> Result<Summary, Error> {
        let summary = self.summary.ok_or_else(detect::empty)?;
        for (count, noun) in [(self.titles, "title line"), (self.comments, "comment")] {
            if count > 0 {
                notes.push(format!("skipped {}", counted(count, noun)));
            }
        }
        notes.extend_from_slice(&summary.notes);
        let noun = summary.puzzle.case_noun();
        for StatedAnswer { case, line, stated, actual } in summary.misstated() {
            notes.push(format!(
                "line {line} says {stated}, but the answer to {noun} {case} is {actual}"
            ));
        }
        Ok(Summary { notes, ..summary })
    }
}

fn two_puzzles(above: Puzzle, here: Puzzle, reader: &Reader) -> Refusal {
    let [above, here] = [above, here].map(|puzzle| plural(puzzle.case_noun()));
    let cause = format!("the samples are of two puzzles: {above} above, and {here} from here on");
    Refusal::new(cause, "give each puzzle a file of its own")
        .at(Spot::line(reader.skipped().first_data_line))
}

/// Corrects a refusal with what only the reader knows about the file.
fn reconsidered(error: Error, reader: &mut Reader) -> Error {
    let Error::Refused(mut refusal) = error else { return error };
    let (line, skipped) = (reader.line(), reader.skipped());
    match reader.zeros_ahead() {
        Err(failure) => return failure.into(),
        Ok(Some(zeros)) => {
            let mut zeros = zero_bytes(zeros).at(Spot::line(line));
            if refusal.puzzle.is_none() {
                zeros.help += &format!("\n{}", detect::unrecognised().help);
            }
            return zeros.into();
        }
        Ok(None) => {}
    }
    if skipped.titles > 0 && refusal.puzzle.is_some() {
        let line = skipped.first_data_line;
        refusal.help += &format!("\nwhat stands above line {line} was skipped as a title");
    }
    if skipped.has_other_encoding && !refusal.help.contains(SAVE_AS_UTF8) {
        refusal.help +=
            "\nif this is a problem page, save it as UTF-8 for its headings to be found";
    }
    Error::Refused(refusal)
}

/// `zeros` is the text from the first zero byte on.
fn zero_bytes(zeros: &[u8]) -> Refusal {
    let is_hole = zeros.iter().take(HOLE).all(|&byte| byte == 0);
    let help = if is_hole {
        "part of it is missing, or has not been written yet: send it again"
    } else {
        "if it is UTF-16 with no BOM, save it as UTF-8; otherwise it is damaged, or is not text"
    };
    Refusal::new("the file holds zero bytes (NUL) where text should be", help).cut_short_if(is_hole)
}

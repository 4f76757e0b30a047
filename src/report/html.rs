//! One self-contained page. Its size is bounded, however large the files are.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use askama::Template;

use super::drawing::Drawing;
use super::{Diagnostic, Report, explain};
use crate::puzzle::{Answer, Plan, Puzzle, Refusal, Sink, Summary};
use crate::text::{counted, shown};

const MOST_LISTED: usize = 200;
const MOST_DRAWN: usize = 20;
const LARGEST_TREE: usize = 200;
const LONGEST_ROW: usize = 64;

/// Writes the page for some files.
pub fn write_page(sections: &[Section], destination: impl Write) -> io::Result<()> {
    let mut destination = BufWriter::new(destination);
    Page { sections }.write_into(&mut destination)?;
    destination.flush()
}

#[derive(Template)]
#[template(path = "page.html", whitespace = "minimize")]
struct Page<'a> {
    sections: &'a [Section<'a>],
}

/// Collects what the page says about one file.
pub struct Section<'a> {
    file: &'a Path,
    puzzle: Option<Puzzle>,
    cases: u64,
    impossible: u64,
    largest: u32,
    listed: Vec<Answer>,
    drawn: Vec<DrawnCase>,
    notes: Vec<String>,
    refusal: Option<String>,
}

struct DrawnCase {
    number: u64,
    answer: Answer,
    drawing: Drawing,
}

impl<'a> Section<'a> {
    /// An empty account of `file`.
    pub fn new(file: &'a Path) -> Self {
        let (listed, drawn, notes) = Default::default();
        Self {
            file,
            puzzle: None,
            cases: 0,
            impossible: 0,
            largest: 0,
            listed,
            drawn,
            notes,
            refusal: None,
        }
    }

    fn name(&self) -> String {
        shown(self.file)
    }

    fn cost(&self, answer: &Answer) -> String {
        explain::cost(*answer, self.puzzle.map_or("", Puzzle::answer_noun))
    }

    /// What the page does not show, in words.
    fn left_out(&self) -> Option<String> {
        let all = counted(self.cases, self.puzzle?.case_noun());
        let drawn = format!(
            "It draws {} of the {all}: at most {MOST_DRAWN} of those listed, and no tree of more than \
             {LARGEST_TREE} nodes or row of more than {LONGEST_ROW} bowls.",
            self.drawn.len()
        );
        let listed = match self.cases - self.listed.len() as u64 {
            0 => "This page lists every answer.".to_owned(),
            rest => {
                format!("This page lists the first {MOST_LISTED} answers and leaves out {rest}.")
            }
        };
        (self.cases > self.drawn.len() as u64).then(|| format!("{listed} {drawn}"))
    }
}

impl Sink for Section<'_> {
    fn begin(&mut self, puzzle: Puzzle) -> io::Result<()> {
        self.puzzle = Some(puzzle);
        Ok(())
    }

    fn answers(&mut self, answers: &[Answer]) -> io::Result<()> {
        self.cases += answers.len() as u64;
        self.impossible +=
            answers.iter().filter(|&&answer| answer == Answer::IMPOSSIBLE).count() as u64;
        let numbers = answers.iter().map(|answer| answer.number().unwrap_or(0));
        self.largest = numbers.fold(self.largest, u32::max);
        self.listed.extend(answers.iter().take(MOST_LISTED - self.listed.len()));
        Ok(())
    }

    fn wants_plan(&self, size: usize) -> bool {
        let largest = if self.puzzle == Some(Puzzle::Stone) { LARGEST_TREE } else { LONGEST_ROW };
        self.drawn.len() < MOST_DRAWN && self.listed.len() < MOST_LISTED && size <= largest
    }

    fn planned(&mut self, answer: Answer, plan: &Plan) -> io::Result<()> {
        if self.wants_plan(plan.size()) {
            self.drawn.push(DrawnCase {
                number: self.cases + 1,
                answer,
                drawing: Drawing::new(plan),
            });
        }
        self.answers(&[answer])
    }
}

impl Report for Section<'_> {
    fn finish(&mut self, verdict: Result<&Summary, &Refusal>) -> io::Result<()> {
        match verdict {
            Ok(summary) => self.notes.clone_from(&summary.notes),
            Err(refusal) => {
                self.refusal = Some(Diagnostic { file: self.file, refusal }.to_string())
            }
        }
        Ok(())
    }
}

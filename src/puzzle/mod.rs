//! The puzzles: detecting, reading and solving them.
//!
//! Nothing here knows a path, a clock or a settings file. [`solve`] takes a [`Read`] and hands
//! answers to a [`Sink`].

mod answer;
mod bowls;
pub(crate) mod detect;
mod flip;
mod generate;
mod grid;
mod inputs;
mod judge;
mod options;
mod plan;
mod refusal;
mod series;
mod stone;
mod testing;

use std::io::Read;

pub use crate::text::Tokens;
pub use answer::{Answer, Sink};
pub use generate::{Choices, Difficulty, Recipe, Shape};
pub use inputs::{EdgeCase, Inputs, Smaller, Texts};
pub use options::{Options, Width};
pub use plan::{FlipPlan, Plan, StonePlan, StoneStep, Surface};
pub use refusal::{Error, Excerpt, Refusal, Spot};

use crate::text::{Lead, Reader};
pub use testing::Testing;

use answer::Answers;
use detect::{Claim, Opening};

/// A puzzle that a file can hold. Adding a variant and its arm in `rules` registers a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Puzzle {
    /// An Old Stone Game (POJ 1694)
    Stone,
    /// The Water Bowls (POJ 3185)
    Bowls,
    /// Flip Game (POJ 1753)
    Flip,
}

impl Puzzle {
    /// Every puzzle.
    pub const ALL: [Self; 3] = [Self::Stone, Self::Bowls, Self::Flip];

    fn rules(self) -> &'static Rules {
        match self {
            Self::Stone => &stone::RULES,
            Self::Bowls => &bowls::RULES,
            Self::Flip => &flip::RULES,
        }
    }

    /// The short name that flags, logs and JSON use.
    pub fn name(self) -> &'static str {
        self.rules().name
    }

    /// The name that the judge gives it.
    pub fn title(self) -> &'static str {
        self.rules().title
    }

    /// What one case is called: a tree, a row, a board.
    pub fn case_noun(self) -> &'static str {
        self.rules().case_noun
    }

    /// What an answer counts: stones or flips.
    pub fn answer_noun(self) -> &'static str {
        self.rules().answer_noun
    }

    /// How its tests are made and validated.
    pub fn testing(self) -> &'static Testing {
        self.rules().testing
    }
}

/// What a file turned out to hold.
#[derive(Debug, PartialEq, Eq)]
pub struct Summary {
    /// The puzzle that was solved.
    pub puzzle: Puzzle,
    /// The number of answers.
    pub cases: u64,
    /// What was skipped or unwrapped, in words.
    pub notes: Vec<String>,
    /// The last line has no line end, and more of it would change the answers.
    pub open_ended: bool,
    /// The file says how many cases it has, so it cannot have stopped between two.
    pub has_count: bool,
    /// The answers that the file gives beside its cases.
    pub stated: Vec<StatedAnswer>,
}

/// An answer that a file gives beside its case.
#[derive(Debug, PartialEq, Eq)]
pub struct StatedAnswer {
    /// The case, from 1.
    pub case: u64,
    /// The answer's line, from 1.
    pub line: u64,
    /// What the file says.
    pub stated: Answer,
    /// What is right.
    pub actual: Answer,
}

/// Answers every case in `input`, in order. After an error, the answers so far mean nothing.
pub fn solve(input: impl Read, options: &Options, sink: &mut dyn Sink) -> Result<Summary, Error> {
    let mut reader = Reader::new(input, options.vectors);
    solve_cases(&mut reader, options, sink).map_err(|error| reader.reconsider(error))
}

fn solve_cases(
    reader: &mut Reader,
    options: &Options,
    sink: &mut dyn Sink,
) -> Result<Summary, Error> {
    let (puzzle, lead) = detect::open(reader, options)?;
    sink.begin(puzzle)?;
    let mut answers = Answers::new(sink);
    (puzzle.rules().solve)(reader, lead, options, &mut answers)
        .map_err(|error| error.in_puzzle(puzzle))?;
    let (open_ended, has_count) = (answers.open_ended, answers.has_count);
    Ok(Summary {
        puzzle,
        cases: answers.finish()?,
        notes: reader.take_notes(),
        open_ended,
        has_count,
        stated: Vec::new(),
    })
}

/// All that the rest of the program needs from one puzzle.
struct Rules {
    name: &'static str,
    title: &'static str,
    case_noun: &'static str,
    answer_noun: &'static str,
    /// How a file of this puzzle looks, for someone whose file was not recognised.
    looks_like: &'static str,
    /// How sure the start of a file makes it that this is the puzzle.
    claim: fn(&Opening, &Options) -> Claim,
    /// Reads and answers every case.
    solve: fn(&mut Reader, Option<Lead>, &Options, &mut Answers) -> Result<(), Error>,
    testing: &'static Testing,
}

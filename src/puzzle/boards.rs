//! Reads the cases of any puzzle that is played by flipping on a board of a fixed size.

use std::marker::PhantomData;

use super::answer::Answer;
use super::opening::Opening;
use super::options::Options;
use super::plan::{FlipPlan, Plan, Surface};
use super::refusal::{Error, Refusal};
use super::rules::{Claim, Job};
use super::series::{self, CellPuzzle};
use super::sink::Answers;
use super::wording;
use crate::text::{Alphabet, Bits, CellShape, Reader, counted, set_bits, syntax};

pub const CASE_NOUN: &str = "board";

/// A board, or a set of its cells, is one bit a cell in reading order, so it has at most 64.
pub trait Board: Clone + PartialEq + Sync {
    const ROWS: usize;
    const COLUMNS: usize;
    const SURFACE: &'static Surface;

    const CELLS: usize = Self::ROWS * Self::COLUMNS;
    const ALPHABET: Alphabet = Alphabet::new(Self::SURFACE.symbols);

    /// The smallest set of flips that reaches the goal, if any does.
    fn best_flips(board: u64) -> Option<u64>;

    /// For a board with no solution, the cells that prove it: see [`FlipPlan::flips`].
    fn witness(board: u64) -> u64;
}

pub fn shape<B: Board>(_: &Options) -> Option<CellShape> {
    Some(Boards::<B>::new().shape())
}

pub fn solve<B: Board>(reader: &mut Reader, job: &Job, answers: &mut Answers) -> Result<(), Error> {
    series::solve(Boards::<B>::new(), reader, job, job.first_number.as_ref(), None, answers)
}

/// A board whose symbols are digits must be there whole to be told from numbers and bowls. Other
/// symbols give it away at once, even if it is mistyped.
pub fn claim<B: Board>(opening: &Opening, _: &Options) -> Claim {
    let cells = |token: &&[u8]| B::ALPHABET.count(token);
    if B::ALPHABET.has_digits() {
        let first = usize::from(opening.starts_with_lone_number);
        let is_row = |index| {
            let row = opening.line(index).concat();
            row.len() == B::COLUMNS && B::ALPHABET.spells(&row)
        };
        let is_whole_from = |first: usize| (first..first + B::ROWS).all(is_row);
        return if is_whole_from(0) || is_whole_from(first) { Claim::Likely } else { Claim::No };
    }
    let line = opening.first_case_line();
    let cell_like = line.iter().filter(|token| cells(token) * 2 >= token.len());
    let digits = line.iter().copied().flatten().filter(|byte| byte.is_ascii_digit());
    let is_row = |token: &&[u8]| token.len() >= B::COLUMNS && B::ALPHABET.spells(token);
    if cell_like.map(cells).sum::<usize>() > digits.count() {
        Claim::Certain
    } else if opening.tokens.iter().any(is_row) {
        Claim::Possible
    } else {
        Claim::No
    }
}

#[derive(Clone, PartialEq)]
struct Boards<B> {
    /// The last line of the first board that a blank line has interrupted, and its rows so far.
    first_gap: Option<(u64, usize)>,
    board: PhantomData<B>,
}

impl<B: Board> CellPuzzle for Boards<B> {
    const CASE_NOUN: &'static str = CASE_NOUN;

    fn shape(&self) -> CellShape {
        CellShape { alphabet: B::ALPHABET, line: B::COLUMNS, case: B::CELLS }
    }

    #[inline(always)]
    fn read_case(&mut self, reader: &mut Reader, cells: &mut Bits) -> Result<(), Error> {
        loop {
            let starts_board = cells.len() == 0;
            let Some(length) = reader.line_of_cells(B::ALPHABET, cells, B::CELLS)? else {
                return Err(Self::stray(reader).into());
            };
            if length != B::COLUMNS && !(starts_board && length == B::CELLS) {
                return Err(Self::wrong_length(reader, length, starts_board).into());
            }
            if cells.len() == B::CELLS {
                return Ok(());
            }
            let (line, rows) = (reader.line(), cells.len() / B::COLUMNS);
            if !reader.next_data()? {
                return Err(self.ends_early(rows).at(reader.end_spot()).into());
            }
            if reader.line() > line + 1 && self.first_gap.is_none() {
                self.first_gap = Some((line, rows));
            }
        }
    }

    #[inline(always)]
    fn answer(&self, words: &[u64], _: usize) -> Answer {
        B::best_flips(words[0]).map_or(Answer::IMPOSSIBLE, |flips| Answer::new(flips.count_ones()))
    }

    fn plan(&self, cells: &Bits) -> Plan {
        let board = cells.words()[0];
        let numbers = |set: u64| set_bits(set).map(|bit| bit + 1).collect();
        let flips = B::best_flips(board).map(numbers).ok_or_else(|| numbers(B::witness(board)));
        let cells = cells.iter().collect();
        Plan::Flips(FlipPlan { surface: B::SURFACE, columns: B::COLUMNS, cells, flips })
    }
}

impl<B: Board> Boards<B> {
    fn new() -> Self {
        const { assert!(B::CELLS <= u64::BITS as usize) };
        Self { first_gap: None, board: PhantomData }
    }

    fn layout() -> String {
        let row = counted(B::COLUMNS, B::SURFACE.cell_noun);
        format!("write a board as {} lines of {row}, or one line of {}", B::ROWS, B::CELLS)
    }

    /// One missing row shifts all the boards below it, and a blank line shows where that began.
    #[cold]
    fn ends_early(&self, rows: usize) -> Refusal {
        let mut help = Self::layout();
        if let Some((line, _)) = self.first_gap.filter(|&(_, above)| above == rows) {
            help = format!("the board that ends on line {line} seems to be the short one; {help}");
        }
        let cause = format!("the board ends after {rows} of its {} rows", B::ROWS);
        Refusal::new(cause, help).cut_short_if(true)
    }

    #[cold]
    fn wrong_length(reader: &Reader, length: usize, starts_board: bool) -> Refusal {
        let is_whole_board = starts_board && length > B::CELLS / 2;
        let (place, wanted) =
            if is_whole_board { ("board", B::CELLS) } else { ("row", B::COLUMNS) };
        let may_grow = length < if starts_board { B::CELLS } else { B::COLUMNS };
        let cause = format!("{} in a {place}, not {wanted}", counted(length, B::SURFACE.cell_noun));
        Refusal::new(cause, Self::layout())
            .at(reader.line_spot())
            .cut_short_if(may_grow && reader.ended_mid_line())
    }

    #[cold]
    fn stray(reader: &Reader) -> Refusal {
        let Surface { cell_noun, symbols: [clear, set], states, .. } = B::SURFACE;
        let fix = match syntax::lone_token(reader.line_ahead()) {
            Some(token) if Answer::could_be_spelt(token) => wording::stray_answer_help(CASE_NOUN),
            _ => format!("write {set} for {} and {clear} for {}", states[1], states[0]),
        };
        let cause = format!("is not a {cell_noun}: a {cell_noun} is {set} or {clear}");
        wording::refuse_stray(reader, &cause, &fix)
    }
}

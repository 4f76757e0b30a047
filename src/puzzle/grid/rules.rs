//! The judge's cases of a row or a board. A set of cells is a word, with the first cell in bit 0.

use crate::puzzle::boards::{self, Board};
use crate::puzzle::plan::turned_by;
use crate::puzzle::{Error, Surface, judge};
use crate::text::set_bits;

/// What the judge promises of a puzzle with one grid of fewer than 64 cells in each input.
pub struct Grid {
    pub surface: &'static Surface,
    pub case_noun: &'static str,
    pub lines: usize,
    pub columns: usize,
    /// What stands between two cells of a line.
    pub separator: &'static str,
    /// How a line is written, in words.
    pub layout: &'static str,
    pub may_be_impossible: bool,
    pub sample: &'static str,
    /// The smallest set of flips that solves a case.
    pub best_flips: fn(u64) -> Option<u64>,
}

impl Grid {
    /// A board with nothing between its cells, which may be impossible.
    pub const fn of_board<B: Board>(layout: &'static str, sample: &'static str) -> Self {
        assert!(B::CELLS < u64::BITS as usize);
        Self {
            surface: B::SURFACE,
            case_noun: boards::CASE_NOUN,
            lines: B::ROWS,
            columns: B::COLUMNS,
            separator: "",
            layout,
            may_be_impossible: true,
            sample,
            best_flips: B::best_flips,
        }
    }

    /// Checks the lines of a valid file against the judge's promises.
    pub fn judge(&self, lines: &[judge::Line]) -> Result<(), Error> {
        let mut text = String::new();
        for (index, line) in lines.iter().enumerate() {
            let written = String::from_utf8_lossy(line.text);
            let mut exact = String::new();
            self.push_line(&mut exact, self.cells_in(&written, self.columns).unwrap_or(0));
            line.require(index < self.lines, &format!("one {}", self.case_noun))?;
            line.require(written == exact, self.layout)?;
            text += &written;
            if index + 1 == self.lines {
                line.require(
                    self.read(&text).is_some(),
                    &format!("a solvable {}", self.case_noun),
                )?;
            }
        }
        Ok(())
    }

    pub(super) fn cells(&self) -> usize {
        self.lines * self.columns
    }

    pub(super) fn all_cells(&self) -> u64 {
        (1 << self.cells()) - 1
    }

    /// Whether every case can be looked at. To run them all takes a fast program an hour or two.
    pub(super) fn is_small(&self) -> bool {
        const MOST_CELLS: usize = 24;
        self.cells() <= MOST_CELLS
    }

    /// The cases that are solved already.
    pub(super) fn goals(&self) -> Vec<u64> {
        if self.surface.either_goal { vec![0, self.all_cells()] } else { vec![0] }
    }

    pub(super) fn is_legal(&self, case: u64) -> bool {
        self.may_be_impossible || (self.best_flips)(case).is_some()
    }

    /// What a set of flips makes of a case.
    pub fn play(&self, case: u64, flips: u64) -> u64 {
        let turned =
            set_bits(flips).flat_map(|cell| turned_by(cell as usize, self.columns, self.cells()));
        turned.fold(case, |case, cell| case ^ 1 << cell)
    }

    pub(super) fn text(&self, case: u64) -> String {
        let mut text = String::with_capacity(self.sample.len());
        for line in 0..self.lines {
            self.push_line(&mut text, case >> (line * self.columns));
            text.push('\n');
        }
        text
    }

    /// The case in `text`, if that holds one legal case.
    pub(super) fn read(&self, text: &str) -> Option<u64> {
        self.cells_in(text, self.cells()).filter(|&case| self.is_legal(case))
    }

    /// The cells in `text`, if it has just so many. Other symbols are passed over.
    fn cells_in(&self, text: &str, count: usize) -> Option<u64> {
        let symbols = self.surface.symbols;
        let cells = text.chars().filter(|symbol| symbols.contains(symbol));
        let add = |set: u64, symbol| set << 1 | u64::from(symbol == symbols[1]);
        (cells.clone().count() == count).then(|| cells.rev().fold(0, add))
    }

    fn push_line(&self, text: &mut String, cells: u64) {
        for column in 0..self.columns {
            if column > 0 {
                *text += self.separator;
            }
            text.push(self.surface.symbols[(cells >> column & 1) as usize]);
        }
    }
}

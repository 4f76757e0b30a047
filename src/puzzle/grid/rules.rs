//! The judge's cases of a row or a board. A set of cells is a word, with the first cell in bit 0.

use std::iter::successors;

use crate::puzzle::plan::turned_by;
use crate::puzzle::{Error, Surface, judge};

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
    /// Checks the lines of a valid file against the judge's promises.
    pub fn judge(&self, lines: &[judge::Line]) -> Result<(), Error> {
        let mut text = String::new();
        for (index, line) in lines.iter().enumerate() {
            let written = String::from_utf8_lossy(line.text);
            let cells = self.cells_in(&written);
            line.require(index < self.lines, &format!("one {}", self.case_noun))?;
            line.require(cells.len() == self.columns && self.line(&cells) == written, self.layout)?;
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

    /// The cases that are solved already.
    pub(super) fn goals(&self) -> Vec<u64> {
        if self.surface.either_goal { vec![0, self.all_cells()] } else { vec![0] }
    }

    pub(super) fn is_legal(&self, case: u64) -> bool {
        self.may_be_impossible || (self.best_flips)(case).is_some()
    }

    /// What a set of flips makes of a case.
    pub(super) fn play(&self, case: u64, flips: u64) -> u64 {
        let turned = members(flips).flat_map(|cell| turned_by(cell, self.columns, self.cells()));
        turned.fold(case, |case, cell| case ^ 1 << cell)
    }

    pub(super) fn text(&self, case: u64) -> String {
        let cells: Vec<bool> = (0..self.cells()).map(|cell| case >> cell & 1 == 1).collect();
        cells.chunks(self.columns).map(|cells| self.line(cells) + "\n").collect()
    }

    /// The case in `text`, if that holds one legal case.
    pub(super) fn read(&self, text: &str) -> Option<u64> {
        let cells = self.cells_in(text);
        let case = cells.iter().rev().fold(0, |case, &is_set| case << 1 | u64::from(is_set));
        (cells.len() == self.cells() && self.is_legal(case)).then_some(case)
    }

    fn cells_in(&self, text: &str) -> Vec<bool> {
        let symbols = self.surface.symbols;
        let cells = text.chars().filter(|symbol| symbols.contains(symbol));
        cells.map(|symbol| symbol == symbols[1]).collect()
    }

    fn line(&self, cells: &[bool]) -> String {
        let mut line = String::new();
        for &is_set in cells {
            if !line.is_empty() {
                line += self.separator;
            }
            line.push(self.surface.symbols[usize::from(is_set)]);
        }
        line
    }
}

/// The cells in a set, from 0.
pub fn members(set: u64) -> impl Iterator<Item = usize> + Clone {
    let rests = successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

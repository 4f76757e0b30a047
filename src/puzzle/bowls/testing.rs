//! Makes and validates tests of rows.

use super::generate;
use super::row::{self, SURFACE};
use crate::puzzle::Width;
use crate::puzzle::generate::Choices;
use crate::puzzle::grid::Grid;
use crate::puzzle::testing::Testing;

pub const TESTING: Testing = Testing {
    judge: |lines| GRID.judge(lines),
    generate: generate::rows,
    choices: Choices::Width,
    inputs: &GRID,
};

const GRID: Grid = Grid {
    surface: &SURFACE,
    case_noun: "row",
    lines: 1,
    columns: Width::JUDGE,
    separator: " ",
    layout: "one line of 20 bowls, with spaces between them",
    may_be_impossible: false,
    sample: include_str!("../../../samples/bowls.in"),
    best_flips: |bowls| {
        let flips = row::best_flips(&[bowls], Width::JUDGE).ok()?;
        Some(flips.iter().map(|number| 1 << (number - 1)).sum())
    },
};

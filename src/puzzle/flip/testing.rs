//! Makes and validates tests of boards.

use super::board::{self, SIDE, SURFACE};
use super::generate;
use crate::puzzle::generate::Choices;
use crate::puzzle::grid::Grid;
use crate::puzzle::testing::Testing;

pub const TESTING: Testing = Testing {
    judge: |lines| GRID.judge(lines),
    generate: generate::boards,
    choices: Choices::Nothing,
    inputs: &GRID,
};

const GRID: Grid = Grid {
    surface: &SURFACE,
    case_noun: "board",
    lines: SIDE,
    columns: SIDE,
    separator: "",
    layout: "lines of four small letters b and w",
    may_be_impossible: true,
    sample: include_str!("../../../samples/flip.in"),
    best_flips: |black| board::best_flips(black as u16).map(u64::from),
};

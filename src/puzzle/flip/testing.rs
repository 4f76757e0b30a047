//! Makes and validates tests of boards.

use super::board::Flip;
use crate::puzzle::generate::Choices;
use crate::puzzle::grid::Grid;
use crate::puzzle::testing::Testing;

pub const TESTING: Testing = Testing {
    judge: |lines| GRID.judge(lines),
    generate: |recipe, dice, out| GRID.generate(recipe, dice, out),
    choices: Choices::Nothing,
    inputs: &GRID,
};

const GRID: Grid = Grid::of_board::<Flip>(
    "lines of four small letters b and w",
    include_str!("../../../samples/flip.in"),
);

//! The puzzles: detecting, reading and solving them.
//!
//! Nothing here knows a path, a clock or a settings file. [`solve()`] takes text and hands answers to
//! a [`Sink`]. `docs/adding-a-puzzle.md` describes what a puzzle brings.

mod answer;
mod boards;
mod bowls;
mod detect;
#[cfg(any(test, fuzzing))]
pub mod every_way;
mod flip;
mod generate;
mod grid;
mod inputs;
mod judge;
mod opening;
mod options;
mod parts;
mod plan;
mod refusal;
mod registry;
mod repeats;
mod rules;
mod series;
mod sink;
mod solve;
mod stated;
mod stone;
mod summary;
mod testing;
#[cfg(test)]
mod tests;
mod tree_or_row;
mod wording;

pub use answer::{Answer, StatedAnswer};
pub use generate::{Choices, Difficulty, Recipe, Shape};
pub use inputs::{EdgeCase, Inputs, Smaller};
pub use options::{Options, Width};
pub use plan::{FlipPlan, Plan, StonePlan, StoneStep, Surface};
pub use refusal::{Error, Refusal};
pub use registry::Puzzle;
pub use sink::Sink;
pub use solve::{solve, solve_sharing};
pub use summary::Summary;
pub use testing::Testing;

pub use crate::text::{Excerpt, Spot};

//! The puzzles: detecting, reading and solving them.
//!
//! Nothing here knows a path, a clock or a settings file. [`solve`] takes text and hands answers to
//! a [`Sink`]. `docs/adding-a-puzzle.md` describes what a puzzle brings.

mod answer;
mod boards;
mod bowls;
mod detect;
mod flip;
mod generate;
mod grid;
mod inputs;
mod judge;
mod opening;
mod options;
mod plan;
mod refusal;
mod registry;
mod rules;
mod series;
mod sink;
mod solve;
mod stated;
mod stone;
mod summary;
mod testing;
mod tree_or_row;
mod wording;

pub use answer::{Answer, StatedAnswer};
pub use generate::{Choices, Difficulty, Recipe, Shape};
pub use inputs::{EdgeCase, Inputs, Smaller, Texts};
pub use options::{Options, Width};
pub use plan::{FlipPlan, Plan, StonePlan, StoneStep, Surface};
pub use refusal::{Error, Refusal};
pub use registry::Puzzle;
pub use sink::Sink;
pub use solve::solve;
pub use summary::Summary;
pub use testing::Testing;

pub use crate::text::{Excerpt, Spot};

//! Tests for any puzzle in which a flip turns a cell and its edge neighbours.

mod edge_cases;
mod inputs;
mod rules;

pub use rules::Grid;

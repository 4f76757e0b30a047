//! Tests for any puzzle in which a flip turns a cell and its edge neighbours.

mod edge_cases;
mod generate;
mod inputs;
mod rules;
#[cfg(test)]
mod tests;

pub use rules::Grid;

//! Grading: pairing tests with their answers, and comparing outputs.

pub mod check;

//! x
pub mod puzzle;
pub mod text;

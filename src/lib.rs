//! A drop folder that solves An Old Stone Game, The Water Bowls and Flip Game.
//!
//! `docs/architecture.md` has the code map and the invariants.

pub mod cli;
mod config;
mod daemon;
mod failpoint;
mod grade;
mod os;
pub mod pipeline;
pub mod puzzle;
pub mod report;
pub mod resources;
mod spool;
mod text;

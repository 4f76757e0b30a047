//! The threads that a job passes through.
//!
//! ```text
//! pool: visit, solve ─ Solved ─▶ publisher ─ Published ─▶ finisher: linger or remove
//!          └─────────── unchanged since it was published ────▲
//! ```
//!
//! Each step ends the job or hands it on, and its end goes to the event loop as a [`Finished`].

mod attempt;
mod commit;
mod pool;
mod solve;
mod versions;
mod visit;

pub use attempt::{Finished, Solution};
pub use commit::Chore;
pub use pool::Workers;

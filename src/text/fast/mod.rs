//! Vector code for the commonest bytes. Each path stops at anything that it does not know, and
//! leaves that to the general reader, so none has a rule or a message of its own.

pub mod digits;
mod gather;
mod lines;
pub mod run;
mod stencil;

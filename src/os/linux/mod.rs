//! Linux's own calls.

pub mod children;
mod cores;
mod files;
mod memory;
mod permissions;
mod process;

pub use cores::{current_core, leave_core};
pub use files::*;
pub use memory::memory_limit;
pub use permissions::*;
pub use process::Process;

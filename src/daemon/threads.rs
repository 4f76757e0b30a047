//! Starts the daemon's threads.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{io, thread};

/// Starts a thread whose panic ends the process. A restart mends that; a missing thread would
/// leave the daemon alive and idle.
pub fn spawn(
    name: &str,
    work: impl FnOnce() + Send + 'static,
) -> io::Result<thread::JoinHandle<()>> {
    let guarded = || catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| std::process::abort());
    thread::Builder::new().name(name.into()).spawn(guarded)
}

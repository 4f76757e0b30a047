//! The daemon: one loop that owns the schedule, and the threads that do its I/O.
//!
//! ```text
//! watch ─ hints ─▶ event loop ─ jobs ─▶ work: solve, publish, linger or remove
//! scanner ───────▶  ▲   └─▶ status, log                     │
//!                   └──────────────── finished ─────────────┘
//! ```

mod context;
mod event_loop;
pub mod log;
mod scanner;
mod scheduler;
pub mod status;
mod threads;
mod work;

use std::io;
use std::sync::Arc;

use crossbeam_channel::{Receiver, bounded};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

pub use scheduler::Mode;

use crate::config::Source;
use crate::spool::Spool;
use context::Current;
use event_loop::EventLoop;
use log::{Console, Log};
use status::Status;
use threads::spawn;

/// A batch each for the workers, the publisher and the finisher. A new file waits for all of them.
const MOST_JOBS: u64 = 768;
/// A job holds open its input, a copy, up to three results and their folder.
const FILES_PER_JOB: u64 = 6;
const OTHER_FILES: u64 = 48;

/// Runs the daemon and returns its last status. `on_ready` is called once it is watching.
pub fn run(
    source: Source,
    mode: Mode,
    console: Console,
    on_ready: impl FnOnce(),
) -> anyhow::Result<Status> {
    let most_jobs = make_room_for_jobs();
    let signals = forward_signals()?;
    let config = source.load()?;
    let spool = Spool::open(&config)?;
    let log = Log::start(&config, &spool, console)?;
    let event_loop = EventLoop::new(source, Current::new(config, mode, spool), log, most_jobs)?;
    Ok(event_loop.run(&signals, on_ready))
}

/// Raises the limit on open files if it can, and returns how many jobs fit under it: at least one
/// for each lane.
fn make_room_for_jobs() -> usize {
    let wanted = MOST_JOBS * FILES_PER_JOB + OTHER_FILES;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let allowed = |limit: Option<u64>| limit.unwrap_or(wanted).min(wanted);
    if allowed(current) < allowed(maximum) {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(allowed(maximum)), maximum });
    }
    let files = allowed(getrlimit(Resource::Nofile).current);
    // Growing the descriptor table stalls a process for milliseconds once it has threads.
    drop(rustix::io::fcntl_dupfd_cloexec(io::stderr(), files.saturating_sub(1) as i32));
    (files.saturating_sub(OTHER_FILES) / FILES_PER_JOB).max(2) as usize
}

fn forward_signals() -> io::Result<Receiver<i32>> {
    // With a handler, passing `ulimit -f` is an error from `write` and not the end of the process.
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM])?;
    let (sender, receiver) = bounded(8);
    spawn("signals", move || {
        let _ = signals.forever().try_for_each(|signal| sender.send(signal));
    })?;
    Ok(receiver)
}

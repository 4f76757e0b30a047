//! The daemon: one loop that owns the schedule, and the threads that do its I/O.
//!
//! ```text
//! watch ─ hints ─▶ event loop ─ jobs ─▶ workers ─ deliveries ─▶ committer
//! scanner ───────▶     ▲  └ status ─▶ reporter                      │
//!                      └──────────────── finished ──────────────────┘
//! ```

mod committer;
mod event_loop;
mod journal;
pub mod log;
mod scanner;
mod scheduler;
pub mod status;
mod threads;
mod watch;
mod worker;

use std::io;
use std::sync::Arc;

use crossbeam_channel::{Receiver, bounded};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use crate::config::{Config, Source};
use crate::pipeline::Reading;
use crate::spool::Spool;
use event_loop::EventLoop;
use log::{Console, Log};
use status::Status;
use threads::spawn;

/// Enough for a batch to share its syncs well, and for the workers to fill the next meanwhile.
const MOST_JOBS: u64 = 2048;
/// A job holds its input and up to three results open.
const FILES_PER_JOB: u64 = 4;
const OTHER_FILES: u64 = 48;

/// How long the daemon runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Until it is told to stop.
    Watch,
    /// Until the inbox is empty, or what is left is stuck.
    Once,
}

/// What a job or a scan works with. A reload or a replaced folder makes a new one.
struct Context {
    config: Config,
    reading: Reading,
    spool: Spool,
}

impl Context {
    fn new(source: &Source, config: Config, spool: Spool) -> Arc<Self> {
        Arc::new(Self { reading: config.reading(source.puzzle, source.width), config, spool })
    }
}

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
    let logging = Log::start(&config, &spool, console)?;
    let context = Context::new(&source, config, spool);
    let event_loop = EventLoop::new(source, context, mode, logging, most_jobs)?;
    Ok(event_loop.run(&signals, on_ready))
}

/// Raises the limit on open files if it can, and returns how many jobs fit under it.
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
    (files.saturating_sub(OTHER_FILES) / FILES_PER_JOB).max(1) as usize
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

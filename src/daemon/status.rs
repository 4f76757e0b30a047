//! What the daemon says about itself, and the thread that writes it down.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::thread::JoinHandle;

use crossbeam_channel::{Sender, bounded};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::scheduler::{Wait, Waiting};
use crate::daemon::threads::spawn;
use crate::spool::{Root, StatusFile};

/// The most files that each list names.
pub const MOST_LISTED: usize = 50;

/// Paths are printable text, inside the inbox.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Status {
    pub config: String,
    pub inbox: String,
    pub outbox: String,
    pub started: Timestamp,
    /// When this was written.
    pub updated: Timestamp,
    pub last_scan: Option<Timestamp>,
    /// A scan that is later than this is overdue.
    pub scan_deadline: Timestamp,
    pub answered: u64,
    pub refused: u64,
    /// The faults of the machine that are holding work up now.
    pub faults: Vec<String>,
    pub waiting_count: usize,
    /// The stuck ones first.
    pub waiting: Vec<WaitingFile>,
    pub ignored_count: usize,
    pub ignored: Vec<String>,
    /// The latest, newest first.
    pub refusals: VecDeque<RefusedFile>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WaitingFile {
    pub path: String,
    pub state: State,
    pub reason: String,
    /// The time since it last changed.
    pub seconds: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Retrying,
    Open,
    CutShort,
    NoMarker,
    Solving,
    Settling,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RefusedFile {
    pub path: String,
    pub time: Timestamp,
    pub cause: String,
}

impl State {
    pub(super) fn of(file: &Waiting) -> Self {
        match file.wait {
            Wait::Fault(_) => Self::Retrying,
            Wait::Open => Self::Open,
            Wait::CutShort(_) => Self::CutShort,
            Wait::Marker => Self::NoMarker,
            _ if file.is_running => Self::Solving,
            _ => Self::Settling,
        }
    }
}

/// Why a file waits, in words.
pub(super) fn reason(wait: &Wait, is_running: bool) -> String {
    match wait {
        Wait::Fault(fault) => format!("retrying after a fault: {fault}"),
        Wait::Open => "still open for writing".into(),
        Wait::CutShort(cause) => format!("may be cut short: {cause}"),
        Wait::Marker => "its marker file has not come".into(),
        _ if is_running => "being solved, or next in line".into(),
        _ => "settling, or queued".into(),
    }
}

/// Writes statuses on a thread of its own, and removes the file when it is dropped.
pub(super) struct Reporter {
    queue: Option<Sender<(Arc<Root>, Status)>>,
    thread: Option<JoinHandle<()>>,
}

impl Reporter {
    /// The first status is written before this returns.
    pub fn start(outbox: &Arc<Root>, first: &Status) -> io::Result<Self> {
        let mut file = StatusFile::default();
        let mut is_failing = false;
        let mut write = move |outbox: &Arc<Root>, status: &Status| {
            let written = serde_json::to_vec(status)
                .map_err(io::Error::from)
                .and_then(|text| file.write(outbox, text));
            if let (Err(error), false) =
                (&written, std::mem::replace(&mut is_failing, written.is_err()))
            {
                tracing::warn!("cannot write the status file: {error}");
            }
        };
        write(outbox, first);
        let (queue, statuses) = bounded::<(Arc<Root>, Status)>(1);
        let thread = spawn("reporter", move || {
            statuses.iter().for_each(|(outbox, status)| write(&outbox, &status))
        })?;
        Ok(Self { queue: Some(queue), thread: Some(thread) })
    }

    /// False if the thread is still busy with earlier ones.
    pub fn offer(&self, outbox: &Arc<Root>, status: Status) -> bool {
        self.queue.as_ref().is_some_and(|queue| queue.try_send((outbox.clone(), status)).is_ok())
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        self.queue = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

//! What the daemon says about itself: the content of `outbox/.status`.

use std::collections::VecDeque;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Paths are printable text, inside the inbox.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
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
    /// What the operator should know, though it holds nothing up.
    pub warnings: Vec<String>,
    pub waiting_count: usize,
    /// The stuck ones first.
    pub waiting: Vec<WaitingFile>,
    /// The files that are done, and still in the inbox.
    pub lingering_count: usize,
    pub lingering: Vec<LingeringFile>,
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LingeringFile {
    pub path: String,
    /// The time until it leaves, unless it changes. `None` is never.
    pub seconds_left: Option<u64>,
}

/// In the order in which files are listed.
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

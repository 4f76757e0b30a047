//! What goes into the scheduler, and what comes out.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::spool::{Digest, Fault, Receipt};

/// What an event says about a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    Renamed,
    /// Its marker has appeared.
    Marked,
    Created,
    Written,
    Closed,
}

/// How a file's latest version came.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    /// A scan found it, and it may change again with no event.
    Unseen,
    Written,
    Renamed,
    /// It was renamed over a file that was lingering, as an editor saves.
    SavedOver,
}

/// What shows that a file has not changed while it settled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// Its changes send events, and none has come.
    Events,
    /// It was seen in this state, which the worker has to find again.
    Seen(Digest),
    /// Nothing yet: the worker is to look.
    Lacking,
}

impl Evidence {
    /// Whether a file that is now in this state has not changed.
    pub fn vouches_for(self, digest: Digest) -> bool {
        self == Self::Events || self == Self::Seen(digest)
    }
}

/// Why a file is still in the inbox.
#[derive(Clone, Debug, PartialEq)]
pub enum Wait {
    Settling,
    Open,
    /// With the cause.
    CutShort(Arc<str>),
    /// It is cut short, and the file with this name beside it shows that a download is under way.
    Download(Arc<str>),
    Fault(Fault),
    Marker,
    /// It is answered, and stays for a while or for ever.
    Lingering,
}

/// Large files have threads of their own, so that no small file waits for one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Small,
    Large,
}

/// One visit to a file: to answer it, to see whether it has changed, or to remove it.
#[derive(Debug)]
pub struct Job {
    pub path: Arc<Path>,
    pub lane: Lane,
    pub evidence: Evidence,
    pub arrival: Arrival,
    pub changed_at: Instant,
    /// A file that ends early is to be refused, not waited for.
    pub is_final: bool,
    /// Events suggest a writer. That counts only where the kernel will not say.
    pub seems_open: bool,
    /// The receipt of the last version that was answered.
    pub earlier: Option<Arc<Receipt>>,
    /// Events show that it has been written or replaced since.
    pub is_sent_again: bool,
    pub flags: Arc<JobFlags>,
}

impl Job {
    pub fn is_cancelled(&self) -> bool {
        self.flags.is_cancelled.load(Ordering::Relaxed)
    }
}

/// What the loop and a worker tell each other while a job runs.
#[derive(Debug, Default)]
pub struct JobFlags {
    /// The file has changed or the daemon stops, so the job should give up.
    pub is_cancelled: AtomicBool,
    /// The file was found ready.
    pub is_solving: AtomicBool,
}

/// How a job ended.
#[derive(Debug)]
pub enum Outcome {
    /// The file is not in the inbox any more.
    Gone,
    /// It is a folder, which a scan has to enter.
    Folder,
    /// It has this many bytes, and belongs in the other lane.
    Large(u64),
    Changed(Option<Digest>),
    Waits(Wait, Option<Digest>),
    /// It is answered, but a fault kept it from leaving. It may have been moved there and back.
    Unmoved(Fault, Digest),
    /// It changed as it was leaving, and is back in the inbox at this path.
    Returned(PathBuf),
}

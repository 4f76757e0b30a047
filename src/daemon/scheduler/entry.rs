//! When one file is ready.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::{Evidence, Hint, Job, Outcome, Timing, Wait};
use crate::spool::{Receipt, Sighting};

/// A lease can be refused just after a close, and not every close sends an event.
const FIRST_OPEN_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_OPEN_PAUSE: Duration = Duration::from_secs(1);
/// A writer that is gone within these tries, a quarter of a second, is not worth a log line.
const QUIET_OPEN_TRIES: u32 = 8;
const FIRST_FAULT_PAUSE: Duration = Duration::from_millis(100);

pub struct Entry {
    pub path: Arc<Path>,
    /// When it was last seen to change, or first seen.
    pub changed_at: Instant,
    /// When an event or a job last told us anything. An older scan knows no better.
    pub known_at: Instant,
    pub wait: Wait,
    /// `None` while only a change can make it ready.
    pub due: Option<Instant>,
    /// The void flag of the job that is running.
    pub running: Option<Arc<AtomicBool>>,
    evidence: Evidence,
    is_renamed: bool,
    /// It was written to, and no close has been seen since.
    has_writer: bool,
    /// The daemon has moved it back itself, and that rename is no arrival.
    expects_own_rename: bool,
    /// Its job began under settings that have since changed.
    is_outdated: bool,
    changed_before_job: Instant,
    tries: u32,
    receipt: Option<Box<Receipt>>,
    /// The last reason for waiting that was worth a log line.
    reported: Option<Wait>,
}

impl Entry {
    pub fn new(path: Arc<Path>, evidence: Evidence, now: Instant, timing: &Timing) -> Self {
        Self {
            path,
            changed_at: now,
            known_at: now,
            wait: Wait::Settling,
            due: Some(now + timing.settle),
            running: None,
            evidence,
            is_renamed: false,
            has_writer: false,
            expects_own_rename: false,
            is_outdated: false,
            changed_before_job: now,
            tries: 0,
            receipt: None,
            reported: None,
        }
    }

    pub fn hint(&mut self, hint: Hint, now: Instant, timing: &Timing) {
        self.known_at = now;
        match hint {
            Hint::Renamed if std::mem::take(&mut self.expects_own_rename) => {}
            Hint::Renamed => {
                self.change(Evidence::Events, now, timing);
                (self.is_renamed, self.has_writer, self.due) = (true, false, Some(now));
            }
            // A hard link is created whole, and writes through its other name send no events.
            Hint::Created => self.change(Evidence::Lacking, now, timing),
            Hint::Written => {
                self.change(Evidence::Events, now, timing);
                (self.has_writer, self.receipt) = (true, None);
            }
            Hint::Closed => {
                self.has_writer = false;
                match self.wait {
                    Wait::Open => self.due = Some(now),
                    _ if self.evidence == Evidence::Lacking => {
                        self.change(Evidence::Events, now, timing)
                    }
                    _ => {}
                }
            }
        }
    }

    pub fn see(&mut self, sighting: &Sighting, now: Instant, timing: &Timing) {
        self.distrust_lost_events(timing);
        let seen = Evidence::Stamp(sighting.stamp);
        let is_marked = self.wait == Wait::Marker && sighting.has_marker;
        if is_marked || self.evidence != seen && self.evidence != Evidence::Events {
            self.change(seen, now, timing);
        }
    }

    /// Starts it afresh, because the settings or the folders have changed.
    pub fn reconsider(&mut self, now: Instant, timing: &Timing) {
        self.is_outdated = self.running.is_some();
        if self.wait != Wait::Settling && !self.is_outdated {
            (self.wait, self.tries, self.receipt) = (Wait::Settling, 0, None);
            self.due = Some(now.max(self.changed_at + timing.settle));
        }
    }

    pub fn start(&mut self, now: Instant, timing: &Timing) -> Job {
        self.distrust_lost_events(timing);
        self.changed_before_job = self.changed_at;
        let is_out_of_patience = now >= self.changed_at + timing.patience;
        Job {
            path: self.path.clone(),
            evidence: self.evidence,
            is_final: self.is_renamed || is_out_of_patience,
            seems_open: self.has_writer && !is_out_of_patience,
            receipt: self.receipt.clone(),
            is_void: self.running.insert(Arc::default()).clone(),
        }
    }

    /// Takes a job's outcome. False if nothing is left to do for this file.
    pub fn finish(&mut self, outcome: Outcome, now: Instant, timing: &Timing) -> bool {
        let is_overtaken =
            self.running.take().is_some_and(|is_void| is_void.load(Ordering::Relaxed));
        self.known_at = now;
        match outcome {
            Outcome::Returned(path) => {
                self.change(Evidence::Lacking, now, timing);
                self.expects_own_rename = !is_overtaken && *path == *self.path;
            }
            // The event that voided a failed move may be that move's own, so it does not hurry the next.
            Outcome::Unmoved(receipt, fault) => {
                (self.evidence, self.is_renamed) = (Evidence::Stamp(receipt.stamp), false);
                (self.expects_own_rename, self.changed_at) =
                    (!is_overtaken, self.changed_before_job);
                self.receipt = Some(Box::new(receipt));
                self.hold(Wait::Fault(fault), now, timing);
            }
            _ if is_overtaken => {}
            Outcome::Gone | Outcome::Folder => return false,
            Outcome::Changed(stamp) => {
                self.change(stamp.map_or(Evidence::Lacking, Evidence::Stamp), now, timing)
            }
            Outcome::Waits(wait, stamp) => {
                self.evidence = stamp.map_or(self.evidence, Evidence::Stamp);
                self.hold(wait, now, timing);
            }
        }
        if self.is_outdated {
            self.reconsider(now, timing);
        }
        true
    }

    /// Whether a later file of the same result name has to wait for this one. It does not wait for
    /// what may never end, unless it is stuck on the same fault itself.
    pub fn holds_up(&self, later: &Self) -> bool {
        match self.wait {
            Wait::Settling | Wait::CutShort(_) => true,
            Wait::Fault(_) => self.wait == later.wait && self.receipt.is_none(),
            Wait::Open | Wait::Marker | Wait::Kept => false,
        }
    }

    /// The reason for waiting, the first time that it is asked for.
    pub fn news(&mut self) -> Option<Wait> {
        if self.wait == Wait::Kept {
            self.reported = None;
        }
        let is_old = match (&self.reported, &self.wait) {
            (_, Wait::Settling | Wait::Kept) | (Some(Wait::CutShort(_)), Wait::CutShort(_)) => true,
            (_, Wait::Open) if self.tries < QUIET_OPEN_TRIES => true,
            (reported, wait) => reported.as_ref() == Some(wait),
        };
        (!is_old).then(|| self.reported.insert(self.wait.clone()).clone())
    }

    /// Once events have been lost, silence no longer shows that the file is unchanged.
    fn distrust_lost_events(&mut self, timing: &Timing) {
        if self.evidence == Evidence::Events && timing.events_lost_at >= Some(self.changed_at) {
            (self.evidence, self.is_renamed) = (Evidence::Lacking, false);
        }
    }

    fn hold(&mut self, wait: Wait, now: Instant, timing: &Timing) {
        let growth = 1 << self.tries.min(16);
        self.tries = self.tries.saturating_add(1);
        self.due = match wait {
            Wait::Settling => Some(now + timing.settle),
            Wait::Open => Some(now + (FIRST_OPEN_PAUSE * growth).min(LONGEST_OPEN_PAUSE)),
            Wait::CutShort(_) => Some(now.max(self.changed_at + timing.patience)),
            Wait::Fault(_) => Some(now + (FIRST_FAULT_PAUSE * growth).min(timing.longest_pause)),
            Wait::Marker | Wait::Kept => None,
        };
        self.wait = wait;
    }

    fn change(&mut self, evidence: Evidence, now: Instant, timing: &Timing) {
        if let Some(is_void) = &self.running {
            is_void.store(true, Ordering::Relaxed);
        }
        (self.evidence, self.is_renamed, self.changed_at) = (evidence, false, now);
        (self.wait, self.due) = (Wait::Settling, Some(now + timing.settle));
        // A move that keeps failing causes changes of its own, and its pauses must still grow.
        if self.receipt.is_none() {
            self.tries = 0;
        }
    }
}

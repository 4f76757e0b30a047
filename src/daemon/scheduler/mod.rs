//! Decides which file to read next. It does no I/O and is handed the time.
//!
//! Events, scans and outcomes go in; jobs and the next time to wake come out. It remembers only
//! the files that are in the inbox.

mod entry;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::config::Watch;
use crate::spool::{Fault, Receipt, Sighting, Stamp, stem};
use entry::Entry;

const LONGEST_FAULT_PAUSE: Duration = Duration::from_secs(5);
/// Stretches that pause in a large backlog, so that retrying it does not take all the time.
const FAULT_PAUSE_PER_NAME: Duration = Duration::from_millis(1);

/// What an event says about a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    /// It was renamed into place, or its marker has appeared.
    Renamed,
    Created,
    Written,
    Closed,
}

/// What shows that a file has not changed while it settled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// Its changes send events, and none has come.
    Events,
    /// It had this stamp, which the worker has to find again.
    Stamp(Stamp),
    /// Nothing yet: the worker is to take a stamp.
    Lacking,
}

/// Why a file is still in the inbox.
#[derive(Clone, Debug, PartialEq)]
pub enum Wait {
    Settling,
    Open,
    CutShort(Arc<str>),
    Fault(Fault),
    Marker,
    /// It is answered, and `inputs.after` is "keep".
    Kept,
}

/// An attempt on one file.
#[derive(Debug)]
pub struct Job {
    pub path: Arc<Path>,
    pub evidence: Evidence,
    /// A file that ends early is to be refused, not waited for.
    pub is_final: bool,
    /// Events suggest a writer. That counts only where the kernel will not say.
    pub seems_open: bool,
    pub receipt: Option<Box<Receipt>>,
    /// Set when the file changes or the daemon stops, and the job should give up.
    pub is_void: Arc<AtomicBool>,
}

/// How a job ended.
#[derive(Debug)]
pub enum Outcome {
    /// The file is not in the inbox any more.
    Gone,
    /// It is a folder, which a scan has to enter.
    Folder,
    Changed(Option<Stamp>),
    Waits(Wait, Option<Stamp>),
    /// See [`crate::spool::Fate`].
    Unmoved(Receipt, Fault),
    Returned(PathBuf),
}

/// A file in the inbox, for reports.
pub struct Waiting<'a> {
    pub path: &'a Path,
    pub wait: &'a Wait,
    pub is_running: bool,
    pub since: Instant,
}

#[derive(Clone, Copy)]
struct Timing {
    settle: Duration,
    patience: Duration,
    longest_pause: Duration,
    events_lost_at: Option<Instant>,
}

/// A place in the queue. The serial number keeps equal times in order.
type Ticket = (Instant, u64);

/// The files that share one result name, such as `a` and `a.in`. At most one of them runs.
#[derive(Default)]
struct Name {
    entries: Vec<Entry>,
    ticket: Option<Ticket>,
}

impl Name {
    /// The file to run next, and when.
    fn next(&self) -> Option<(Instant, usize)> {
        if self.entries.iter().any(|entry| entry.running.is_some()) {
            return None;
        }
        let entries = || self.entries.iter().zip(0..);
        let has_turn = |&(entry, index): &(&Entry, usize)| {
            !entries().any(|(other, place)| {
                (other.changed_at, place) < (entry.changed_at, index) && other.holds_up(entry)
            })
        };
        entries().filter(has_turn).filter_map(|(entry, index)| Some((entry.due?, index))).min()
    }

    fn position(&self, path: &Path) -> Option<usize> {
        self.entries.iter().position(|entry| entry.path.as_os_str() == path.as_os_str())
    }
}

pub struct Scheduler {
    names: HashMap<Arc<OsStr>, Name>,
    queue: Queue,
    timing: Timing,
    running: usize,
    /// The pairs of files that have been found to share a name since this was last emptied.
    pub clashes: Vec<[Arc<Path>; 2]>,
}

/// The names that have a file to run, by when it is due.
#[derive(Default)]
struct Queue {
    tickets: BTreeMap<Ticket, Arc<OsStr>>,
    serial: u64,
}

impl Queue {
    fn place(&mut self, key: &Arc<OsStr>, name: &mut Name) {
        let due = name.next().map(|(due, _)| due);
        if name.ticket.map(|ticket| ticket.0) != due {
            name.ticket.and_then(|ticket| self.tickets.remove(&ticket));
            self.serial += 1;
            name.ticket = due.map(|due| (due, self.serial));
            self.tickets.extend(name.ticket.map(|ticket| (ticket, key.clone())));
        }
    }
}

impl Scheduler {
    pub fn new(watch: &Watch) -> Self {
        let timing = Timing {
            settle: watch.settle,
            patience: watch.patience,
            longest_pause: LONGEST_FAULT_PAUSE,
            events_lost_at: None,
        };
        Self {
            names: HashMap::new(),
            queue: Queue::default(),
            timing,
            running: 0,
            clashes: Vec::new(),
        }
    }

    pub fn hint(&mut self, path: &Path, hint: Hint, now: Instant) {
        self.update(path, Evidence::Lacking, now, |entry, timing| entry.hint(hint, now, timing));
    }

    /// Takes a whole scan that began at `started`. What it did not see is forgotten.
    pub fn scanned(&mut self, inputs: &[Sighting], started: Instant, now: Instant) {
        for sighting in inputs {
            self.update(&sighting.path, Evidence::Stamp(sighting.stamp), now, |entry, timing| {
                if entry.known_at < started && entry.running.is_none() {
                    entry.see(sighting, now, timing);
                    entry.known_at = started;
                }
            });
        }
        self.retain(|entry, _| entry.known_at >= started);
    }

    pub fn events_lost(&mut self, now: Instant) {
        self.timing.events_lost_at = Some(now);
    }

    /// Takes new settings. Files that are no longer inputs are forgotten, and stuck ones tried again.
    pub fn reconfigure(&mut self, watch: &Watch, is_input: impl Fn(&Path) -> bool, now: Instant) {
        (self.timing.settle, self.timing.patience) = (watch.settle, watch.patience);
        self.retain(|entry, timing| {
            entry.reconsider(now, timing);
            is_input(&entry.path)
        });
    }

    /// Tells every running job to give up. Their files are due again as soon as they have.
    pub fn void_all(&self) {
        let entries = self.names.values().flat_map(|name| &name.entries);
        entries
            .filter_map(|entry| entry.running.as_ref())
            .for_each(|flag| flag.store(true, Ordering::Relaxed));
    }

    pub fn next_job(&mut self, now: Instant) -> Option<Job> {
        let first = self.queue.tickets.first_entry().filter(|first| first.key().0 <= now)?;
        let name = self.names.get_mut(&first.remove())?;
        name.ticket = None;
        let (_, index) = name.next()?;
        self.running += 1;
        Some(name.entries[index].start(now, &self.timing))
    }

    /// Takes a job's outcome, and returns the reason that its file waits if that is new.
    pub fn finished(&mut self, path: &Path, outcome: Outcome, now: Instant) -> Option<Wait> {
        let backlog = u32::try_from(self.names.len()).unwrap_or(u32::MAX);
        self.timing.longest_pause = LONGEST_FAULT_PAUSE.max(FAULT_PAUSE_PER_NAME * backlog);
        let (key, mut name) = self.names.remove_entry(stem(path.as_os_str()))?;
        let mut news = None;
        if let Some(index) = name.position(path) {
            self.running -= 1;
            if name.entries[index].finish(outcome, now, &self.timing) {
                news = name.entries[index].news();
            } else {
                name.entries.remove(index);
            }
        }
        if !name.entries.is_empty() {
            self.queue.place(&key, &mut name);
            self.names.insert(key, name);
        }
        news
    }

    /// When the next job is due.
    pub fn next_due(&self) -> Option<Instant> {
        self.queue.tickets.first_key_value().map(|(ticket, _)| ticket.0)
    }

    pub fn running(&self) -> usize {
        self.running
    }

    /// The files in the inbox that have no result yet, in no order.
    pub fn waiting(&self) -> impl Iterator<Item = Waiting<'_>> {
        let entries = self.names.values().flat_map(|name| &name.entries);
        entries.filter(|entry| entry.wait != Wait::Kept).map(|entry| Waiting {
            path: &entry.path,
            wait: &entry.wait,
            is_running: entry.running.is_some(),
            since: entry.changed_at,
        })
    }

    /// Whether all that is left has made no progress for `watch.patience`.
    pub fn is_stuck_or_empty(&self, now: Instant) -> bool {
        let is_stuck = |file: Waiting| {
            matches!(file.wait, Wait::Open | Wait::Fault(_) | Wait::Marker)
                && now >= file.since + self.timing.patience
        };
        self.waiting().all(is_stuck)
    }

    /// Changes the entry of `path`, which is first made with `evidence` if there is none.
    fn update(
        &mut self,
        path: &Path,
        evidence: Evidence,
        now: Instant,
        change: impl FnOnce(&mut Entry, &Timing),
    ) {
        let slot = self.names.entry(stem(path.as_os_str()).into());
        let key = slot.key().clone();
        let name = slot.or_default();
        let index = name.position(path).unwrap_or_else(|| {
            let entry = Entry::new(path.into(), evidence, now, &self.timing);
            self.clashes
                .extend(name.entries.last().map(|other| [other.path.clone(), entry.path.clone()]));
            name.entries.reserve_exact(1);
            name.entries.push(entry);
            name.entries.len() - 1
        });
        change(&mut name.entries[index], &self.timing);
        self.queue.place(&key, name);
    }

    /// Visits every entry, and forgets the idle ones for which `keep` is false.
    fn retain(&mut self, mut keep: impl FnMut(&mut Entry, &Timing) -> bool) {
        self.names.retain(|key, name| {
            name.entries.retain_mut(|entry| keep(entry, &self.timing) || entry.running.is_some());
            self.queue.place(key, name);
            !name.entries.is_empty()
        });
        // A burst's table is given back, and stops slowing down every later visit.
        self.names.shrink_to(self.names.len() * 2);
    }
}

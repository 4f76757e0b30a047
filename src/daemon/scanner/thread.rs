//! Paces the scans.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};

use super::messages::{Scan, SharedCell};
use super::pruner::Pruner;
use super::watch::Watches;
use crate::daemon::context::{Context, Current};
use crate::os;
use crate::spool::{Observer, Walk};

/// Whoever removed a root gets this long to put another there before we make one.
const GRACE: Duration = Duration::from_secs(1);
/// How soon a missing root is looked for again.
const RETRY: Duration = Duration::from_millis(250);
/// After a scan, the rest lasts this many times as long, so that scans of a backlog stay linear.
const REST_FACTOR: u32 = 10;
const LONGEST_REST: Duration = Duration::from_secs(30);
/// A slow scan rests this long after so many entries, which take about a 300th of that.
const SLOW_REST: Duration = Duration::from_secs(1);
const SLOW_ENTRIES: usize = 1000;
/// Opening a folder costs about as much as looking at this many files.
const FOLDER_COST: usize = 10;

pub struct ScanThread {
    current: Current,
    scans: Sender<Scan>,
    follower: Follower,
    pruner: Pruner,
    /// The scan of everything that is under way.
    whole: Option<WholeScan>,
    /// The earliest time for a scan of everything that is asked for, and the time for the next one that is not.
    rested_at: Instant,
    next_whole: Instant,
    /// When a root was first found not to be in place.
    displaced_at: Option<Instant>,
}

struct WholeScan {
    walk: Walk,
    started: Instant,
    /// When a slow scan goes on.
    resumes_at: Option<Instant>,
}

impl ScanThread {
    pub fn new(
        current: Current,
        scans: Sender<Scan>,
        watches: Watches,
        shared: SharedCell,
    ) -> Self {
        let (follower, now) = (Follower { watches, shared, all_send_events: true }, Instant::now());
        Self {
            current,
            scans,
            follower,
            pruner: Pruner::default(),
            whole: None,
            rested_at: now,
            next_whole: now,
            displaced_at: None,
        }
    }

    /// The bell says that something has been asked for.
    pub fn run(mut self, bell: &Receiver<()>) {
        loop {
            let wake_at = match self.context_in_place() {
                Some(context) => self.scan_some(&context),
                None => Instant::now() + RETRY,
            };
            self.follower.shared.with(|shared| shared.touching = None);
            if bell.recv_deadline(wake_at).is_err_and(|error| error.is_disconnected()) {
                return;
            }
        }
    }

    /// The context, once any root that has been replaced is open anew.
    fn context_in_place(&mut self) -> Option<Arc<Context>> {
        self.follower.touching(&Path::new("").into());
        let (context, now) = (self.current.get(), Instant::now());
        let found = context.spool.ensure_in_place().or_else(|fault| {
            let has_waited = now >= *self.displaced_at.get_or_insert(now) + GRACE;
            if !(has_waited || context.config.inbox.exists() && context.config.outbox.exists()) {
                return Err(fault);
            }
            context.spool.reopened().map(|spool| self.current.set_spool(spool))
        });
        if self.displaced_at.is_some() {
            let _ = self.scans.send(Scan::Roots(found.clone().err()));
            self.whole = None;
            self.follower
                .shared
                .with(|shared| (shared.wants_whole, shared.wants_whole_now) = (true, true));
        }
        found.ok()?;
        self.displaced_at = None;
        Some(self.current.get())
    }

    /// Does what is due, and says when more is.
    fn scan_some(&mut self, context: &Arc<Context>) -> Instant {
        self.scan_new_folders(context);
        self.begin_whole_if_due();
        let rescan = context.config.watch.rescan;
        let Some(mut whole) = self.whole.take() else {
            return self.next_wake().min(Instant::now() + rescan);
        };
        if whole.resumes_at.is_none_or(|time| time <= Instant::now()) {
            let mut allowance = if whole.resumes_at.is_some() { SLOW_ENTRIES } else { usize::MAX };
            while allowance > 0 && !whole.walk.is_done() {
                allowance = allowance
                    .saturating_sub(self.step(&mut whole.walk, allowance, context) + FOLDER_COST);
                self.scan_new_folders(context);
            }
            whole.resumes_at =
                Some(Instant::now() + SLOW_REST).filter(|_| whole.resumes_at.is_some());
        }
        if !whole.walk.is_done() {
            let _ = self.scans.send(Scan::UnderWay);
            let resumes_at = self.whole.insert(whole).resumes_at;
            return resumes_at.map_or(self.next_wake(), |time| time.min(Instant::now() + rescan));
        }
        self.follower.watches.end_scan();
        let now = Instant::now();
        let busy = if whole.resumes_at.is_some() { Duration::ZERO } else { now - whole.started };
        self.rested_at = now + (busy * REST_FACTOR).min(LONGEST_REST);
        self.next_whole = self.rested_at.max(now + rescan);
        let _ =
            self.scans.send(Scan::Whole { started: whole.started, findings: whole.walk.findings });
        self.pruner.prune_daily(context);
        self.next_wake().min(now + rescan)
    }

    fn begin_whole_if_due(&mut self) {
        let now = Instant::now();
        let is_wanted = self.follower.shared.with(|shared| {
            let is_wanted = shared.wants_whole && (shared.wants_whole_now || now >= self.rested_at);
            if is_wanted {
                (shared.wants_whole, shared.wants_whole_now) = (false, false);
            }
            is_wanted
        });
        if is_wanted || self.whole.is_none() && now >= self.next_whole {
            let is_slow = std::mem::replace(&mut self.follower.all_send_events, true) && !is_wanted;
            self.follower.watches.begin_scan();
            self.whole = Some(WholeScan {
                walk: Walk::new(Path::new("")),
                started: now,
                resumes_at: is_slow.then_some(now),
            });
        }
    }

    fn next_wake(&self) -> Instant {
        if self.follower.shared.with(|shared| shared.wants_whole) {
            self.rested_at
        } else {
            self.next_whole
        }
    }

    fn scan_new_folders(&mut self, context: &Arc<Context>) {
        while let Some(folder) = self.follower.shared.with(|shared| shared.new_folders.pop()) {
            let mut walk = Walk::new(&folder);
            self.follower.watches.renew(true);
            while !walk.is_done() {
                self.step(&mut walk, usize::MAX, context);
            }
            self.follower.watches.renew(false);
            // Only a scan of everything reports these.
            if !walk.findings.faults.is_empty() || !walk.findings.special.is_empty() {
                self.follower.shared.with(|shared| shared.wants_whole = true);
            }
        }
    }

    /// Takes one step of a walk, and says how many entries that had.
    fn step(&mut self, walk: &mut Walk, most: usize, context: &Arc<Context>) -> usize {
        let started = Instant::now();
        let (taken, inputs) =
            walk.step(&context.spool.inbox, &context.config, most, &mut self.follower);
        if !inputs.is_empty() {
            self.follower.shared.with(|shared| shared.touching = None);
            let _ = self.scans.send(Scan::Part { started, inputs, context: context.clone() });
        }
        taken
    }
}

/// Watches each folder that a walk enters, and notes where the walk is.
struct Follower {
    watches: Watches,
    shared: SharedCell,
    /// Every folder since the last scan of everything began sends all its events.
    all_send_events: bool,
}

impl Observer for Follower {
    fn entering(&mut self, path: &Path, folder: &File) {
        self.all_send_events &= self.watches.visit(path, folder) & os::is_on_local_disk(folder);
    }

    fn touching(&mut self, path: &Arc<Path>) {
        self.shared.with(|shared| shared.touching = Some((path.clone(), Instant::now())));
    }
}

//! The thread that checks the two folders, lists the inbox and prunes the archives.

use std::io;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded};
use jiff::civil::Date;

use super::watch::Watches;
use super::{Context, spawn};
use crate::spool::{self, Fault, Listing, Spool};

/// Whoever removed a folder gets this long to put another there before we make one.
const GRACE: Duration = Duration::from_secs(1);
/// How soon a failed scan is tried again.
const RETRY: Duration = Duration::from_millis(250);
/// After a scan, the rest lasts this many times as long, so that scans of a backlog stay linear.
const REST_FACTOR: u32 = 10;

pub struct Scan {
    pub started: Instant,
    /// The folders that are in place now, and what the inbox holds.
    pub found: Result<(Spool, Listing), Fault>,
}

/// The event loop's end: it paces the scans, one at a time.
pub struct Scanner {
    requests: Sender<Arc<Context>>,
    pub scans: Receiver<Scan>,
    /// `None` while a scan runs.
    pub due: Option<Instant>,
    rested_at: Instant,
    is_wanted: bool,
}

impl Scanner {
    pub fn start(watches: Watches) -> io::Result<Self> {
        let ((requests, inbound), (outbound, scans)) = (bounded::<Arc<Context>>(1), bounded(1));
        let mut thread = ScanThread { watches, displaced_at: None, pruned: None };
        spawn("scanner", move || {
            for context in inbound {
                let _ = outbound.send(thread.scan(&context));
            }
        })?;
        let now = Instant::now();
        Ok(Self { requests, scans, due: Some(now), rested_at: now, is_wanted: false })
    }

    /// Asks for a scan that begins after this moment, without waiting for `watch.rescan`.
    pub fn hurry(&mut self) {
        self.is_wanted = true;
        self.due = self.due.map(|due| due.min(self.rested_at));
    }

    /// Asks for a scan now, with no rest: nothing else has work to do.
    pub fn skip_rest(&mut self, now: Instant) {
        self.due = self.due.map(|_| now);
    }

    /// Starts a scan if one is due, and says whether it did.
    pub fn poll(&mut self, context: &Arc<Context>, now: Instant) -> bool {
        let is_due = self.due.is_some_and(|due| due <= now)
            && self.requests.try_send(context.clone()).is_ok();
        if is_due {
            (self.due, self.is_wanted) = (None, false);
        }
        is_due
    }

    pub fn finished(&mut self, scan: &Scan, rescan: Duration, now: Instant) {
        let rest = ((now - scan.started) * REST_FACTOR).min(GRACE * 30);
        self.rested_at = now + if scan.found.is_ok() { rest } else { RETRY };
        let is_urgent = self.is_wanted || scan.found.is_err();
        self.due = Some(if is_urgent { self.rested_at } else { self.rested_at.max(now + rescan) });
    }
}

struct ScanThread {
    watches: Watches,
    /// When a root was first found not to be in place.
    displaced_at: Option<Instant>,
    pruned: Option<(Date, NonZeroU32)>,
}

impl ScanThread {
    fn scan(&mut self, context: &Context) -> Scan {
        let started = Instant::now();
        let found = self.spool_in_place(context, started).map(|spool| {
            self.watches.begin_scan();
            let listing = spool::scan(&spool.inbox, &context.config, |folder, inode| {
                self.watches.visit(folder, inode)
            });
            self.watches.end_scan();
            self.prune_daily(context, &spool);
            (spool, listing)
        });
        Scan { started, found }
    }

    fn spool_in_place(&mut self, context: &Context, now: Instant) -> Result<Spool, Fault> {
        let Context { spool, config, .. } = context;
        let found = spool.ensure_in_place().map(|()| spool.clone()).or_else(|fault| {
            let has_waited = now >= *self.displaced_at.get_or_insert(now) + GRACE;
            let are_there = config.inbox.exists() && config.outbox.exists();
            if has_waited || are_there { spool.reopened(config) } else { Err(fault) }
        })?;
        self.displaced_at = None;
        Ok(found)
    }

    /// A day's archive may hold a million files, so it is deleted on a thread of its own.
    fn prune_daily(&mut self, context: &Context, spool: &Spool) {
        let Some(keep_days) = context.config.inputs.keep_days else { return };
        if self.pruned.replace((spool::today(), keep_days)) == self.pruned {
            return;
        }
        let spool = spool.clone();
        let prune = move || match spool::prune_archives(&spool, keep_days) {
            Ok(0) => {}
            Ok(folders) => tracing::info!(folders, "pruned the archives"),
            Err(error) => tracing::warn!("cannot prune the archives: {error}"),
        };
        if spawn("pruner", prune).is_err() {
            self.pruned = None;
        }
    }
}

//! The log lines about files and scans, and the tallies behind `status`.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tracing::{debug, error, info, warn};

use super::scheduler::{Outcome, Scheduler, Wait, Waiting};
use super::status::{self, MOST_LISTED, RefusedFile, State, Status, WaitingFile};
use super::worker::Finished;
use crate::config::Config;
use crate::spool::{Fault, Listing};
use crate::text::shown;

const MOST_REFUSALS: usize = 10;
/// One fault is logged for this many files in each period. `status` has the others.
const FAULT_LINES: u32 = 10;
const FAULT_PERIOD: Duration = Duration::from_secs(60);
/// A scan may take this much longer than planned before it counts as stuck.
const SCAN_ALLOWANCE: Duration = Duration::from_secs(120);

pub struct Journal {
    status: Status,
    /// What the last scan found, so that each is logged once.
    special: HashSet<PathBuf>,
    scan_faults: BTreeSet<String>,
    /// When each fault's period began, and its lines since.
    fault_lines: HashMap<Fault, (Instant, u32)>,
}

impl Journal {
    pub fn new(config_name: String, config: &Config) -> Self {
        let status = Status {
            config: config_name,
            inbox: shown(&config.inbox),
            outbox: shown(&config.outbox),
            started: Timestamp::now(),
            scan_deadline: scan_deadline(config),
            ..Status::default()
        };
        Self {
            status,
            special: HashSet::new(),
            scan_faults: BTreeSet::new(),
            fault_lines: HashMap::new(),
        }
    }

    /// Writes the one line that says what became of a file.
    pub fn finished(&mut self, finished: &Finished) {
        let Finished { attempt, outcome, receipt } = finished;
        let _entered = attempt.span.enter();
        let (bytes, time_ms) =
            (attempt.bytes, attempt.started.elapsed().as_micros() as f64 / 1000.0);
        let result = receipt.as_ref().map(|receipt| shown(&receipt.result));
        match (&attempt.verdict, result) {
            (Some(Ok(summary)), Some(result)) => {
                self.status.answered += 1;
                let (puzzle, cases) = (summary.puzzle.name(), summary.cases);
                let notes = (!summary.notes.is_empty()).then(|| summary.notes.join("; "));
                info!(outcome = "answered", puzzle, cases, bytes, time_ms, result, notes);
            }
            (Some(Err(refusal)), Some(result)) => {
                self.status.refused += 1;
                let (puzzle, cause) =
                    (refusal.puzzle.map_or("unknown", |puzzle| puzzle.name()), refusal.to_string());
                warn!(outcome = "refused", puzzle, cases = 0, bytes, time_ms, result, cause);
                self.status.refusals.push_front(RefusedFile {
                    path: shown(&attempt.path),
                    time: Timestamp::now(),
                    cause,
                });
                self.status.refusals.truncate(MOST_REFUSALS);
            }
            _ => {}
        }
        match outcome {
            Outcome::Returned(path) => {
                warn!(to = shown(path), "it changed as it was leaving, and was put back")
            }
            Outcome::Changed(_) => debug!("it has changed, and has to settle"),
            Outcome::Gone if attempt.verdict.is_none() && receipt.is_some() => {
                info!("moved out of the inbox at last")
            }
            _ => {}
        }
    }

    /// Says why a file waits. The caller has entered its span.
    pub fn waits(&mut self, wait: &Wait, now: Instant) {
        let reason = status::reason(wait, false);
        let Wait::Fault(fault) = wait else { return info!(reason, "waiting") };
        self.fault_lines.retain(|_, (since, _)| now < *since + FAULT_PERIOD);
        let (_, lines) = self.fault_lines.entry(fault.clone()).or_insert((now, 0));
        *lines = lines.saturating_add(1);
        if *lines <= FAULT_LINES {
            let note = (*lines == FAULT_LINES)
                .then_some("further files with this fault are not logged for a minute");
            error!(reason, note, "waiting");
        }
    }

    pub fn scanned(&mut self, found: Result<&Listing, &Fault>, config: &Config) {
        let faults: BTreeSet<String> = match found {
            Ok(listing) => listing
                .faults
                .iter()
                .map(|(folder, fault)| format!("inbox/{}: {fault}", shown(folder)))
                .collect(),
            Err(fault) => BTreeSet::from([fault.to_string()]),
        };
        faults.difference(&self.scan_faults).for_each(|fault| error!("{fault}"));
        self.scan_faults = faults;
        let Ok(listing) = found else { return };
        for path in listing.special.iter().filter(|path| !self.special.contains(*path)) {
            warn!(
                path = shown(path),
                "left alone: links, pipes, sockets and devices are never read"
            );
        }
        self.special = listing.special.iter().cloned().collect();
        self.status.ignored_count = listing.special.len() + listing.ignored.len();
        self.status.ignored =
            listing.special.iter().chain(&listing.ignored).take(MOST_LISTED).map(shown).collect();
        self.status.ignored.sort();
        self.status.last_scan = Some(Timestamp::now());
        self.status.scan_deadline = scan_deadline(config);
    }

    pub fn status(&self, scheduler: &Scheduler, now: Instant) -> Status {
        let mut files: Vec<_> = scheduler.waiting().collect();
        let waiting_count = files.len();
        let urgency = |file: &Waiting| (State::of(file), file.since);
        if files.len() > MOST_LISTED {
            files.select_nth_unstable_by_key(MOST_LISTED, urgency);
            files.truncate(MOST_LISTED);
        }
        files.sort_by_key(|file| (urgency(file), file.path));
        let mut faults = self.scan_faults.clone();
        let waiting = files.iter().map(|file| {
            if let Wait::Fault(fault) = file.wait {
                faults.insert(fault.to_string());
            }
            WaitingFile {
                path: shown(file.path),
                state: State::of(file),
                reason: status::reason(file.wait, file.is_running),
                seconds: now.duration_since(file.since).as_secs(),
            }
        });
        let waiting = waiting.collect();
        let faults = faults.into_iter().take(MOST_LISTED).collect();
        Status { updated: Timestamp::now(), waiting_count, waiting, faults, ..self.status.clone() }
    }
}

fn scan_deadline(config: &Config) -> Timestamp {
    Timestamp::now().checked_add(config.watch.rescan + SCAN_ALLOWANCE).unwrap_or(Timestamp::MAX)
}

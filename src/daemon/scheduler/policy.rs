//! How long files wait and stay, as the settings and the mode decide.

use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64;

use crate::config::{After, Config};
use crate::spool::{Receipt, Stay};

/// The longest that a file's times can stand still across a write: FAT keeps them to two seconds.
pub const COARSEST_CLOCK: Duration = Duration::from_secs(2);

/// How long the daemon runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Until it is told to stop.
    Watch,
    /// Until the inbox is empty, or what is left is stuck.
    Once,
}

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    pub mode: Mode,
    pub settle: Duration,
    pub patience: Duration,
    pub after: After,
    linger: Duration,
    linger_if_cut: Duration,
    /// A hash of the settings that decide a file's results.
    pub settings: u64,
}

impl Policy {
    pub fn new(config: &Config, mode: Mode) -> Self {
        let Config { watch, inputs, results, puzzle, bowls, limits, .. } = config;
        let settings =
            format!("{:?}", (puzzle, bowls, limits, &results.extension, &results.reports));
        Self {
            mode,
            settle: watch.settle,
            patience: watch.patience,
            after: inputs.after,
            linger: inputs.linger,
            linger_if_cut: inputs.linger_if_cut,
            settings: xxh3_64(settings.as_bytes()),
        }
    }

    /// How long after its last change an answered file leaves. `None` is never.
    pub fn time_of(&self, stay: Stay) -> Option<Duration> {
        match stay {
            _ if self.after == After::Keep => None,
            _ if self.mode == Mode::Once => Some(Duration::ZERO),
            Stay::Brief => Some(self.settle),
            _ if self.linger.is_zero() => Some(Duration::ZERO),
            Stay::Usual => Some(self.linger),
            Stay::Long => Some(self.linger_if_cut),
        }
    }

    /// Whether a file that has not changed for `quiet` is to leave.
    pub fn is_over(&self, stay: Stay, quiet: Duration) -> bool {
        self.time_of(stay).is_some_and(|time| quiet >= time)
    }

    pub fn leaves_at_once(&self, stay: Stay) -> bool {
        self.is_over(stay, Duration::ZERO)
    }

    /// Whether a version that stays is to end up in an archive, and has no copy there yet.
    pub fn needs_copy(&self, receipt: &Receipt) -> bool {
        let is_archived =
            self.after == After::Archive || self.after == After::Delete && receipt.is_refusal;
        is_archived && !receipt.has_copy && receipt.fingerprint.is_some()
    }

    /// How long after its last change a lingering file needs its next visit, if it needs one.
    pub fn next_visit(&self, receipt: &Receipt) -> Option<Duration> {
        if self.needs_copy(receipt) {
            return Some(Duration::ZERO);
        }
        let second_look = receipt.is_racy.then_some(COARSEST_CLOCK);
        [self.time_of(receipt.stay), second_look].into_iter().flatten().min()
    }
}

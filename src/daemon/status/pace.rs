//! When the status is written, and systemd's watchdog fed.

use std::time::{Duration, Instant};

/// It is written this soon after a change, and at least once a heartbeat.
const DELAY: Duration = Duration::from_millis(100);
const HEARTBEAT: Duration = Duration::from_secs(4);
/// A large inbox takes time to sum up, so the next report waits this many times as long.
const REST_FACTOR: u32 = 100;
/// The watchdog is fed this often within its limit, so that one late beat does not set it off.
const BEATS_PER_WATCHDOG: u32 = 3;

pub struct ReportPace {
    pub due: Instant,
    /// The files have to be summed up anew.
    pub has_news: bool,
    delay: Duration,
    heartbeat: Duration,
}

impl ReportPace {
    pub fn new(now: Instant) -> Self {
        let watchdog = sd_notify::watchdog_enabled().unwrap_or(Duration::MAX);
        Self {
            due: now,
            has_news: true,
            delay: DELAY,
            heartbeat: HEARTBEAT.min(watchdog / BEATS_PER_WATCHDOG),
        }
    }

    /// Something has changed.
    pub fn hasten(&mut self, now: Instant) {
        (self.due, self.has_news) = (self.due.min(now + self.delay), true);
    }

    /// Unless all is calm, the next report is due as if something had changed.
    pub fn reported(&mut self, now: Instant, summing_up: Duration, is_calm: bool) {
        if self.has_news {
            self.delay = (summing_up * REST_FACTOR).max(DELAY).min(self.heartbeat);
        }
        self.has_news = !is_calm;
        self.due = now + if is_calm { self.heartbeat } else { self.delay };
    }
}

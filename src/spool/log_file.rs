//! The daily files in `outbox/logs`.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::num::NonZeroU32;
use std::sync::Arc;

use super::calendar::{is_expired, today};
use super::dir::{Dir, OPEN_FILE, OPEN_FOLDER};
use super::root::Root;

const LOGS: &str = "logs";
const PREFIX: &str = "dropsolve.";
const SUFFIX: &str = ".log";

/// Appends to today's file, and makes it again if it or its folder has been taken away.
pub struct LogFile {
    outbox: Arc<Root>,
    keep_days: NonZeroU32,
    file: Option<(String, File)>,
}

impl LogFile {
    pub fn new(outbox: Arc<Root>, keep_days: NonZeroU32) -> Self {
        Self { outbox, keep_days, file: None }
    }

    /// Writes `pending`, and leaves in it what could not be written. True if today's file had been
    /// taken away.
    pub fn append(&mut self, pending: &mut Vec<u8>) -> io::Result<bool> {
        self.outbox.ensure_in_place().map_err(io::Error::other)?;
        let (logs, _) = self.outbox.dir.ensure_child(LOGS, OPEN_FOLDER)?;
        let name = format!("{PREFIX}{}{SUFFIX}", today());
        let (file, was_taken) = match self.file.take().filter(|(open, _)| *open == name) {
            Some((_, file)) if logs.holds(name.as_ref(), &file) => (file, false),
            old => {
                self.prune(&logs);
                (logs.append_to_file(name.as_ref(), OPEN_FILE)?, old.is_some())
            }
        };
        let (_, file) = self.file.insert((name, file));
        while !pending.is_empty() {
            let written = file.write(pending)?;
            pending.drain(..written);
        }
        Ok(was_taken)
    }

    /// An old file that cannot be deleted does no harm, and is tried again the next day.
    fn prune(&self, logs: &Dir) {
        let day =
            |name: &OsStr| name.to_str()?.strip_prefix(PREFIX)?.strip_suffix(SUFFIX)?.parse().ok();
        for name in logs.names().unwrap_or_default() {
            if day(&name).is_some_and(|day| is_expired(day, self.keep_days)) {
                let _ = logs.remove_file(&name);
            }
        }
    }
}

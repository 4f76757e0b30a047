//! The two folders. This is the only code that moves files.
//!
//! It works relative to open folder handles, and follows no link below the two roots.

mod archive;
mod commit;
mod dir;
mod draft;
mod input;
mod log_file;
mod names;
mod retire;
mod root;
mod scan;
mod shelf;
mod status_file;

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

pub use archive::prune_archives;
pub use commit::{Delivery, Fate, Product, Publisher, Receipt, Retirer};
pub use dir::Stamp;
pub use draft::Draft;
pub use input::{Input, NotOpened};
pub use log_file::LogFile;
pub use names::{Kind, Role, role, stem};
pub use root::Root;
pub use scan::{Listing, Sighting, scan};
pub use status_file::{StatusFile, StatusReader};

use crate::config::Config;
use crate::text::shown;

/// A fault of the machine, in words. It is never blamed on a file, and the work is tried again.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{0}")]
pub struct Fault(Arc<str>);

impl Fault {
    pub fn new(message: impl Display) -> Self {
        Self(message.to_string().into())
    }

    pub fn during(action: impl Display, error: &std::io::Error) -> Self {
        Self::new(format_args!("cannot {action}: {error}"))
    }
}

/// Says what was being done when a system call failed.
pub trait Doing<T> {
    fn doing(self, action: impl Display) -> Result<T, Fault>;
}

impl<T> Doing<T> for std::io::Result<T> {
    fn doing(self, action: impl Display) -> Result<T, Fault> {
        self.map_err(|error| Fault::during(action, &error))
    }
}

/// The inbox and the outbox, both locked.
#[derive(Clone)]
pub struct Spool {
    pub inbox: Arc<Root>,
    pub outbox: Arc<Root>,
}

impl Spool {
    /// Makes and locks both folders, and cleans up after a crash.
    pub fn open(config: &Config) -> Result<Self, Fault> {
        Self::ensure_apart(config)?;
        let spool = Self {
            inbox: Root::open("inbox", &config.inbox)?,
            outbox: Root::open("outbox", &config.outbox)?,
        };
        draft::discard_all(&spool.outbox);
        Ok(spool)
    }

    /// The same spool with each root that has been removed or replaced opened anew.
    pub fn reopened(&self, config: &Config) -> Result<Self, Fault> {
        Self::ensure_apart(config)?;
        let spool =
            Self { inbox: Root::current(&self.inbox)?, outbox: Root::current(&self.outbox)? };
        if !Arc::ptr_eq(&spool.outbox, &self.outbox) {
            draft::discard_all(&spool.outbox);
        }
        Ok(spool)
    }

    /// Fails if either path no longer leads to the folder that is open.
    pub fn ensure_in_place(&self) -> Result<(), Fault> {
        self.inbox.ensure_in_place().and_then(|()| self.outbox.ensure_in_place())
    }

    pub fn ensure_apart(config: &Config) -> Result<(), Fault> {
        let [inbox, outbox] = [&config.inbox, &config.outbox].map(|path| root::resolved(path));
        let problem = match (inbox.starts_with(&outbox), outbox.starts_with(&inbox)) {
            (false, false) => return Ok(()),
            (true, true) => "the inbox and the outbox are the same folder",
            (true, false) => "the inbox is inside the outbox",
            (false, true) => "the outbox is inside the inbox",
        };
        Err(Fault::new(format_args!(
            "{problem} ({}), so results and inputs would mix; choose two separate folders",
            shown(inbox.max(outbox))
        )))
    }
}

/// The folder and the name of a path inside a root.
fn split(path: &Path) -> (&Path, &std::ffi::OsStr) {
    (path.parent().unwrap_or(Path::new("")), path.file_name().unwrap_or_default())
}

/// The day by which archives and logs are named. It is UTC, like the log's times.
pub fn today() -> jiff::civil::Date {
    jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date()
}

/// Whether `day` is more than `keep_days` ago.
fn is_expired(day: jiff::civil::Date, keep_days: std::num::NonZeroU32) -> bool {
    today().duration_since(day).as_hours() / 24 > i64::from(keep_days.get())
}

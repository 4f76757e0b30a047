//! `outbox/.status`, through which `status` and `stop` find the daemon.
//!
//! The daemon holds a POSIX lock on it, so the kernel, and not the file's text, says whether one
//! runs and what its pid is. It is padded and overwritten in place, so a full disk can be reported.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use super::dir::{Dir, OPEN_FILE};
use super::lock::{self, Holder};
use super::root::Root;
use super::side::Side;
use super::trust::Trust;

const NAME: &str = ".status";
/// The room that is taken at the start, which is enough for most statuses.
const RESERVED: usize = 16 << 10;
/// Far more than the longest status. The rest of a larger file is not read.
const LONGEST: u64 = 16 << 20;

/// The daemon's side. It removes the file when it is dropped.
#[derive(Default)]
pub struct StatusFile {
    open: Option<(Arc<Root>, File)>,
    length: usize,
}

impl StatusFile {
    pub fn write(&mut self, outbox: &Arc<Root>, mut text: Vec<u8>) -> io::Result<()> {
        let file = match self.open.take() {
            Some((_, file)) if outbox.dir.holds(NAME.as_ref(), &file) => file,
            _ => {
                // A new file, because the old name could be a hard link to anything.
                let _ = outbox.dir.remove_file(NAME.as_ref());
                let file = outbox.dir.create_file(NAME.as_ref(), OPEN_FILE)?;
                lock::lock_file(&file)?;
                file
            }
        };
        self.length = self.length.max(text.len()).max(RESERVED);
        text.resize(self.length, b' ');
        self.open.insert((outbox.clone(), file)).1.write_all_at(&text, 0)
    }
}

impl Drop for StatusFile {
    fn drop(&mut self) {
        if let Some((outbox, _)) = &self.open {
            let _ = outbox.dir.remove_file(NAME.as_ref());
        }
    }
}

/// The side of `status` and `stop`.
pub struct StatusReader(File);

impl StatusReader {
    pub fn open(outbox: &Path) -> io::Result<Self> {
        // With a slash at its end, only a folder opens.
        let outbox = Dir::new(File::open(outbox.join(""))?, Trust::Own, Side::Outbox);
        outbox.read_file(NAME.as_ref()).map(|(file, _)| Self(file))
    }

    pub fn holder(&self) -> io::Result<Holder> {
        lock::holder(&self.0)
    }

    /// The text, read until two readings agree, since a write may overlap one.
    pub fn text(&self) -> io::Result<Vec<u8>> {
        let mut previous = Vec::new();
        loop {
            let mut text = vec![0; self.0.metadata()?.len().min(LONGEST) as usize];
            self.0.read_exact_at(&mut text, 0)?;
            if text == previous {
                return Ok(text);
            }
            previous = text;
        }
    }
}

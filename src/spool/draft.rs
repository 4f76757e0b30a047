//! A result that is being written, out of sight in `outbox/.tmp`.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

use rustix::fs::OFlags;

use super::dir::{Dir, PRIVATE_MODE, Stamp};
use super::{Kind, Root, split};
use crate::config::Config;

const DRAFTS: &str = ".tmp";
/// A worker syncs and compares a larger result itself, so that it holds up no batch.
const LARGE: u64 = 1 << 20;
/// Syncing on the way keeps any one sync short enough for a prompt stop.
const SYNC_INTERVAL: u64 = 64 << 20;

/// It is made by the first write, and deleted when dropped unless it has been published.
pub struct Draft {
    pub kind: Kind,
    outbox: Arc<Root>,
    is_durable: bool,
    file: Option<(OsString, File)>,
    size: u64,
    unsynced: u64,
    /// An older result that has been compared with this one, and whether they are the same.
    compared: Option<(Stamp, bool)>,
}

impl Draft {
    pub fn new(kind: Kind, outbox: &Arc<Root>, config: &Config) -> Self {
        let (outbox, is_durable) = (outbox.clone(), config.results.sync);
        Self { kind, outbox, is_durable, file: None, size: 0, unsynced: 0, compared: None }
    }

    /// Does the slow parts of committing a large result of `input` ahead of time.
    pub fn prepare(&mut self, input: &Path, config: &Config) -> io::Result<()> {
        if self.size < LARGE {
            return Ok(());
        }
        let (folder, name) = split(input);
        let name = self.kind.name(name, config);
        if let Ok(dir) = self.outbox.dir.descend(folder)
            && let Ok(Some(older)) = dir.stamp(&name)
        {
            self.equals(&dir, &name, older);
        }
        self.sync()
    }

    pub(super) fn sync(&mut self) -> io::Result<()> {
        if let Some((_, file)) = self.file.as_ref().filter(|_| self.is_durable && self.unsynced > 0)
        {
            file.sync_data()?;
        }
        self.unsynced = 0;
        Ok(())
    }

    /// Whether the older result called `name` has the same bytes. One that cannot be read has not.
    pub(super) fn equals(&mut self, dir: &Dir, name: &OsStr, older: Stamp) -> bool {
        let known = self.compared.filter(|(stamp, _)| *stamp == older).map(|(_, is_same)| is_same);
        let compare = || older.size == self.size && self.has_bytes_of(dir, name).unwrap_or(false);
        let is_same = known.unwrap_or_else(compare);
        self.compared = Some((older, is_same));
        is_same
    }

    /// Moves the draft from `drafts` to its final name.
    pub(super) fn publish(&mut self, drafts: &Dir, to: &Dir, name: &OsStr) -> io::Result<()> {
        let (draft_name, _) = self.file.as_ref().ok_or(io::ErrorKind::NotFound)?;
        drafts.rename(draft_name, to, name)?;
        self.file = None;
        Ok(())
    }

    fn has_bytes_of(&self, dir: &Dir, name: &OsStr) -> io::Result<bool> {
        let (_, new) = self.file.as_ref().ok_or(io::ErrorKind::NotFound)?;
        let older = dir.open_file(name, OFlags::RDONLY)?;
        let chunk = self.size.clamp(1, 1 << 16);
        let (mut ours, mut theirs) = (vec![0; chunk as usize], vec![0; chunk as usize]);
        for offset in (0..self.size).step_by(chunk as usize) {
            let length = chunk.min(self.size - offset) as usize;
            new.read_exact_at(&mut ours[..length], offset)?;
            older.read_exact_at(&mut theirs[..length], offset)?;
            if ours[..length] != theirs[..length] {
                return Ok(false);
            }
        }
        // It may have been written with syncing off, and it is about to stand for this result.
        if self.is_durable { older.sync_data().map(|()| true) } else { Ok(true) }
    }

    fn create(&self) -> io::Result<(OsString, File)> {
        static PID: LazyLock<u32> = LazyLock::new(std::process::id);
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let name = format!("{}-{}", *PID, SERIAL.fetch_add(1, Ordering::Relaxed)).into();
        let flags = OFlags::RDWR | OFlags::CREATE | OFlags::EXCL;
        let file = folder(&self.outbox)?.open_file(OsString::as_os_str(&name), flags)?;
        Ok((name, file))
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (_, file) = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(self.create()?),
        };
        let written = file.write(bytes)?;
        self.size += written as u64;
        self.unsynced += written as u64;
        if self.unsynced >= SYNC_INTERVAL {
            self.sync()?;
        }
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // What cannot be deleted now is deleted at the next start.
        if let Some((name, _)) = self.file.take() {
            let _ = self.outbox.dir.child(DRAFTS).and_then(|drafts| drafts.remove_file(&name));
        }
    }
}

pub fn folder(outbox: &Root) -> io::Result<Dir> {
    outbox.dir.ensure_child(DRAFTS, PRIVATE_MODE)
}

/// Deletes what a crash left. It is only litter, so a failure is no reason not to start.
pub fn discard_all(outbox: &Root) {
    let _ = outbox.dir.child(DRAFTS).and_then(|drafts| drafts.clear());
}

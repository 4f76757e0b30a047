//! An input, open where it lies.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use rustix::fs::{FileType, OFlags, fstat};

use super::dir::{Dir, Stamp, file_type, is_no_folder};
use super::{Doing, Fault, Root, names, split};
use crate::config::{After, Config};
use crate::os::{self, Writers};

/// It stays open until it has left the inbox, so that its inode number cannot be reused.
pub struct Input {
    /// Its path inside the inbox.
    pub path: Arc<Path>,
    pub file: File,
    /// Its state when it was opened.
    pub stamp: Stamp,
    pub(super) marker: Option<Stamp>,
    has_leases: bool,
}

/// Why there is nothing to read yet.
pub enum NotOpened {
    /// There is no regular file of that name.
    Gone,
    Folder,
    Unmarked,
    Failed(Fault),
}

impl Input {
    pub fn open(inbox: &Root, path: Arc<Path>, config: &Config) -> Result<Self, NotOpened> {
        let (folder, name) = split(&path);
        let open = || -> io::Result<_> {
            let dir = inbox.dir.descend(folder)?;
            // Look first: merely opening a pipe or a device has effects.
            match dir.stat(name)?.as_ref().map(file_type) {
                Some(FileType::RegularFile) => {}
                Some(FileType::Directory) => return Ok(Err(NotOpened::Folder)),
                _ => return Ok(Err(NotOpened::Gone)),
            }
            let file = dir.open_file(name, OFlags::RDONLY)?;
            let stat = fstat(&file)?;
            let marker = marker(&dir, name, Stamp::from(&stat), config)?;
            Ok(file_type(&stat)
                .is_file()
                .then_some((file, Stamp::from(&stat), marker))
                .ok_or(NotOpened::Gone))
        };
        match open() {
            Err(error) if is_no_folder(&error) => Err(NotOpened::Gone),
            opened => match opened.doing("read the input").map_err(NotOpened::Failed)?? {
                (_, _, None) if config.watch.marker.is_some() => Err(NotOpened::Unmarked),
                (file, stamp, marker) => {
                    Ok(Self { path, file, stamp, marker, has_leases: inbox.abilities.leases })
                }
            },
        }
    }

    pub fn writers(&self) -> Writers {
        if self.has_leases { os::writers(&self.file) } else { Writers::Unknown }
    }

    pub(super) fn folder(&self) -> &Path {
        split(&self.path).0
    }

    pub(super) fn name(&self) -> &OsStr {
        split(&self.path).1
    }

    /// The state of what has this input's name in `dir`, unless this file has a writer.
    ///
    /// Writers are asked about first. One that closes between the two questions is then seen by
    /// the second.
    pub(super) fn unwritten_stamp(&self, dir: &Dir) -> io::Result<Option<Stamp>> {
        if self.writers() == Writers::Some { Ok(None) } else { dir.stamp(self.name()) }
    }
}

/// The marker that vouches for an input. A kept input needs a new one after each change.
pub fn marker(dir: &Dir, name: &OsStr, input: Stamp, config: &Config) -> io::Result<Option<Stamp>> {
    let Some(marker) = names::marker_name(name, config) else { return Ok(None) };
    // The lesser time is the last write, whatever `chmod` or a clock that runs ahead has done.
    let is_fresh = |marker: &Stamp| marker.changed >= input.modified.min(input.changed);
    Ok(dir.stamp(&marker)?.filter(|marker| config.inputs.after != After::Keep || is_fresh(marker)))
}

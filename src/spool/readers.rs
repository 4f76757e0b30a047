//! Who can read an input, and so may read what the daemon makes of it.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

use rustix::fs::{FileType, Mode, Stat, fstat};

use super::trust::{mode, own_user};
use crate::os::{self, Grant};

const READ: u16 = 0o4;
const READ_WRITE: u16 = 0o6;
const LIST: u16 = 0o5;
const ALL: u16 = 0o7;
const PERMISSIONS: u32 = 0o777;
const OTHERS: u32 = 0o007;

/// Those who can read a file, of all who can enter its root. In doubt it names fewer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readers {
    Everyone,
    Only { user: u32, group: Option<u32> },
}

impl Readers {
    /// The readers of one file or folder, whatever lies above it.
    pub(super) fn of(file: &File, stat: &Stat) -> Self {
        let (group, others) = if FileType::from_raw_mode(stat.st_mode).is_dir() {
            (Mode::RGRP | Mode::XGRP, Mode::ROTH | Mode::XOTH)
        } else {
            (Mode::RGRP, Mode::ROTH)
        };
        if mode(stat).contains(group | others) {
            return Self::Everyone;
        }
        // With an access list, the group's bits are only a ceiling for all that it names.
        let is_shared = mode(stat).contains(group) && os::access_list(file).is_none();
        Self::Only { user: stat.st_uid, group: is_shared.then_some(stat.st_gid) }
    }

    /// The readers of something that lies in a folder with these readers.
    pub(super) fn narrowed_to(self, inner: Self) -> Self {
        match (self, inner) {
            (readers, Self::Everyone) | (Self::Everyone, readers) => readers,
            (Self::Only { group: outer, .. }, Self::Only { user, group }) => {
                Self::Only { user, group: group.filter(|_| group == outer) }
            }
        }
    }

    /// Opens a file or folder that the daemon has just made, for itself alone, to these readers.
    /// For everyone, it should have been made open.
    pub(super) fn admit(self, file: &File) -> io::Result<()> {
        let Self::Only { user, .. } = self else { return Ok(()) };
        let grant = self.grant(&fstat(file)?);
        if os::set_access_list(file, &os::access_list_of(grant)).is_ok() {
            return Ok(());
        }
        // With no access lists, only root can give a file away. The outcome is checked below.
        let _ = file.set_permissions(Permissions::from_mode(grant.mode()));
        if file.metadata()?.is_file() {
            let _ = fchown(file, Some(user), None);
        }
        let made = file.metadata()?;
        if user == own_user() || made.uid() == user && made.mode() & OTHERS == 0 {
            return Ok(());
        }
        let why =
            "the input is private, and this file system cannot open a file to one other user alone";
        Err(io::Error::new(io::ErrorKind::PermissionDenied, why))
    }

    /// Whether a folder of the daemon's was made for these readers, or for none.
    pub(super) fn fit(self, folder: &File) -> io::Result<bool> {
        let stat = fstat(folder)?;
        Ok(match (self, os::access_list(folder)) {
            // A umask may have closed a folder that was made for everyone, but it is still sticky.
            (Self::Everyone, _) => {
                mode(&stat).contains(Mode::SVTX) || Self::of(folder, &stat) == self
            }
            (_, Some(list)) => list == os::access_list_of(self.grant(&stat)),
            (_, None) => folder.metadata()?.mode() & PERMISSIONS & !self.grant(&stat).mode() == 0,
        })
    }

    /// A folder's user may also write it, to take a file back out.
    fn grant(self, made: &Stat) -> Grant {
        let is_folder = FileType::from_raw_mode(made.st_mode).is_dir();
        let (full, read) = if is_folder { (ALL, LIST) } else { (READ_WRITE, READ) };
        let (user, group) = match self {
            Self::Everyone => (made.st_uid, None),
            Self::Only { user, group } => (user, group),
        };
        Grant {
            owner: full,
            own_group: if group == Some(made.st_gid) { read } else { 0 },
            other_user: (user != made.st_uid)
                .then_some((user, if is_folder { full } else { read })),
            other_group: group.filter(|&group| group != made.st_gid).map(|group| (group, read)),
        }
    }
}

/// Opens `copy`, which was made private, to the readers of `original`.
pub fn copy_access(original: &File, copy: &File) -> io::Result<()> {
    let (from, to) = (original.metadata()?, copy.metadata()?);
    if let Some(list) =
        os::access_list(original).filter(|_| (from.uid(), from.gid()) == (to.uid(), to.gid()))
    {
        return os::set_access_list(copy, &list);
    }
    match Readers::of(original, &fstat(original)?) {
        // A file system without modes refuses this, and needs none.
        Readers::Everyone => copy.set_permissions(Permissions::from_mode(0o644)).or(Ok(())),
        readers => readers.admit(copy),
    }
}

/// Whether two files are open to the same people.
pub fn have_same_access(first: &File, second: &File) -> io::Result<bool> {
    let access = |file: &File| -> io::Result<_> {
        let stat = fstat(file)?;
        Ok((stat.st_uid, Readers::of(file, &stat), os::access_list(file)))
    };
    Ok(access(first)? == access(second)?)
}

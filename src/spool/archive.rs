//! The three archives, each laid out as `<date>[.<n>]/<original path>`.
//!
//! Any clash starts the next `n`. That takes constant time, lengthens no name, and dates every
//! file by the day of its archiving.

use std::ffi::OsStr;
use std::io;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use rustix::fs::{Gid, Mode, fchmod, fchown, fstat};

use super::dir::{Dir, OPEN_MODE, PRIVATE_MODE, is_no_folder};
use super::{Spool, is_expired, split, today};

pub const DONE: &str = ".done";
pub const FAILED: &str = ".failed";
pub const REPLACED: &str = ".replaced";

/// One folder of an archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Generation {
    day: Date,
    number: u64,
}

impl Generation {
    fn parse(name: &OsStr) -> Option<Self> {
        let name = name.to_str()?;
        let (day, number) = name.split_once('.').unwrap_or((name, "0"));
        let generation = Self { day: day.parse().ok()?, number: number.parse().ok()? };
        (generation.name() == name).then_some(generation)
    }

    fn name(self) -> String {
        if self.number == 0 {
            self.day.to_string()
        } else {
            format!("{}.{}", self.day, self.number)
        }
    }

    fn next(self) -> Self {
        Self { number: self.number.wrapping_add(1), ..self }
    }
}

pub struct Archive {
    name: &'static str,
    newest: Option<Generation>,
    /// The folder last used, which the next file most likely goes to as well.
    open: Option<(Generation, PathBuf, Dir)>,
}

impl Archive {
    pub fn new(name: &'static str) -> Self {
        Self { name, newest: None, open: None }
    }

    /// Lets go of its folder, which someone may tidy away before the next batch.
    pub fn close(&mut self) {
        self.open = None;
    }

    /// Where `path` is kept in a generation, from the root.
    pub fn location(&self, generation: Generation, path: &Path) -> PathBuf {
        Path::new(self.name).join(generation.name()).join(path)
    }

    /// The generation that has room for `path`. Nothing is made.
    pub fn find_room(&mut self, root: &Dir, path: &Path) -> io::Result<Generation> {
        let (mut generation, (folder, name)) = (self.newest(root), split(path));
        loop {
            let found = root.child(self.name).and_then(|archive| {
                match archive.child(generation.name()).and_then(|dir| dir.descend(folder)) {
                    Err(error) if is_clash(&error) => Ok(true),
                    dir => Ok(dir?.stat(name)?.is_some()),
                }
            });
            match found {
                Ok(true) => generation = generation.next(),
                Err(error) if !is_no_folder(&error) => return Err(error),
                _ => return Ok(*self.newest.insert(generation)),
            }
        }
    }

    /// Moves the file that `from` holds for `path` into the archive, into `wanted` if it can.
    pub fn place(
        &mut self,
        root: &Dir,
        from: &Dir,
        path: &Path,
        wanted: Option<Generation>,
    ) -> io::Result<Generation> {
        let (folder, name) = split(path);
        let mut generation = wanted.unwrap_or_else(|| self.newest(root));
        loop {
            let is_open =
                |(open, path, _): &&(_, PathBuf, _)| *open == generation && path == folder;
            let dir = match self.open.as_ref().filter(is_open) {
                Some((.., dir)) => Ok(dir.clone()),
                None => mirror(root, &root.ensure_child(self.name, OPEN_MODE)?, generation, folder)
                    .inspect(|dir| self.open = Some((generation, folder.to_owned(), dir.clone()))),
            };
            match dir.and_then(|dir| from.rename(name, &dir, name)) {
                Err(error) if is_clash(&error) => generation = generation.next(),
                placed => {
                    self.newest = self.newest.max(Some(generation));
                    return placed.map(|()| generation);
                }
            }
        }
    }

    fn newest(&mut self, root: &Dir) -> Generation {
        let day = today();
        let newest = self.newest.filter(|newest| newest.day == day).unwrap_or_else(|| {
            let names =
                root.child(self.name).and_then(|archive| archive.names()).unwrap_or_default();
            let generations = names.iter().filter_map(|name| Generation::parse(name));
            generations
                .filter(|found| found.day == day)
                .max()
                .unwrap_or(Generation { day, number: 0 })
        });
        *self.newest.insert(newest)
    }
}

/// Whether something else has the name, or the name of a folder above it.
fn is_clash(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::AlreadyExists
        || is_no_folder(error) && error.kind() != io::ErrorKind::NotFound
}

/// Makes `folder` in a generation. No level is open to more people than the one that it mirrors.
fn mirror(root: &Dir, archive: &Dir, generation: Generation, folder: &Path) -> io::Result<Dir> {
    let mut copy = archive.ensure_child(generation.name(), OPEN_MODE)?;
    let mut original = Some(root.clone());
    for name in folder {
        original = original.and_then(|dir| dir.child(name).ok());
        let stat = original.as_ref().and_then(|dir| fstat(dir.handle()).ok());
        let mode = stat.map_or(Mode::empty(), |stat| Mode::from_raw_mode(stat.st_mode));
        let is_public = mode.contains(Mode::ROTH | Mode::XOTH);
        copy = copy.ensure_child(name, if is_public { OPEN_MODE } else { PRIVATE_MODE })?;
        if let Some(stat) = stat.filter(|_| !is_public) {
            let has_group = fchown(copy.handle(), None, Some(Gid::from_raw(stat.st_gid))).is_ok();
            let shared = if has_group { mode & (Mode::RGRP | Mode::XGRP) } else { Mode::empty() };
            // A file system without modes has nothing to hide behind in the first place.
            let _ = fchmod(copy.handle(), PRIVATE_MODE | shared);
        }
    }
    Ok(copy)
}

/// Deletes the generations that are more than `keep_days` old, and says how many there were.
pub fn prune_archives(spool: &Spool, keep_days: NonZeroU32) -> io::Result<usize> {
    let mut pruned = 0;
    for (root, name) in [(&spool.inbox, DONE), (&spool.inbox, FAILED), (&spool.outbox, REPLACED)] {
        let archive = match root.dir.child(name) {
            Err(error) if is_no_folder(&error) => continue,
            archive => archive?,
        };
        for name in archive.names()? {
            if Generation::parse(&name)
                .is_some_and(|generation| is_expired(generation.day, keep_days))
            {
                archive.child(&name)?.clear()?;
                archive.remove_folder(Path::new(&name))?;
                pruned += 1;
            }
        }
    }
    Ok(pruned)
}

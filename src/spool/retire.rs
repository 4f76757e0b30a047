//! Takes an input out of the inbox, by way of `inbox/.retiring`.
//!
//! A rename cannot be made conditional, so a sender may replace a file between the last look at it
//! and its move. Moving it somewhere private first lets us see what really moved, and undo it.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use super::archive::{self, Archive, Generation};
use super::dir::{Dir, OPEN_MODE, PRIVATE_MODE, Stamp};
use super::names::{self, Role};
use super::{Input, Root};
use crate::config::Config;
use crate::failpoint;

pub const RETIRING: &str = ".retiring";

/// Where a retired input goes.
pub enum Destination<'a> {
    Archive(&'a mut Archive, Option<Generation>),
    Deleted,
}

/// How the move ended.
pub enum Retirement {
    Done,
    /// The file is not what was read any more, and has not been moved.
    Changed,
    /// What moved was not what was read. It is back in the inbox, at this path.
    Returned(PathBuf),
    /// The move failed. The input is in the inbox, in this state.
    Failed(Stamp, io::Error),
}

/// One folder of the inbox, and its twin in `.retiring`.
pub struct Exit<'a> {
    inbox: &'a Root,
    folder: PathBuf,
    origin: Dir,
    retiring: Dir,
}

impl<'a> Exit<'a> {
    pub fn open(inbox: &'a Root, folder: &Path) -> io::Result<Self> {
        let origin = inbox.dir.descend(folder)?;
        let retiring = inbox.dir.ensure_path(&Path::new(RETIRING).join(folder), PRIVATE_MODE)?;
        Ok(Self { inbox, folder: folder.to_owned(), origin, retiring })
    }

    pub fn retire(
        &self,
        input: &Input,
        mut destination: Destination,
        config: &Config,
    ) -> Retirement {
        let name = input.name();
        match self.origin.stamp(name) {
            Ok(stamp) if stamp == Some(input.stamp) => {}
            Ok(_) => return Retirement::Changed,
            Err(error) => return Retirement::Failed(input.stamp, error),
        }
        failpoint::reach("before-retiring");
        if let Err(error) = self.origin.rename(name, &self.retiring, name) {
            return self.failed(input, error);
        }
        let marker = names::marker_name(name, config)
            .filter(|marker| self.origin.rename(marker, &self.retiring, marker).is_ok());
        failpoint::reach("retiring");
        let moved = input.unwritten_stamp(&self.retiring).ok().flatten();
        let is_what_was_read = moved.is_some_and(|moved| moved.has_same_content(input.stamp));
        let disposed = is_what_was_read.then(|| self.dispose(name, &mut destination));
        if let Some(Ok(())) = disposed {
            failpoint::reach("retired");
            if let Some(marker) = marker
                && !(self.is_spent(&marker, input)
                    && self.dispose(&marker, &mut destination).is_ok())
            {
                let _ = put_back_marker(&self.retiring, &marker, &self.origin, &marker);
            }
            return Retirement::Done;
        }
        match (
            put_back(&self.retiring, name, &self.origin, marker.is_some().then_some(config)),
            disposed,
        ) {
            (Err(error), _) | (_, Some(Err(error))) => self.failed(input, error),
            (Ok(name), _) => Retirement::Returned(self.folder.join(name)),
        }
    }

    /// Whether a marker that has moved is the input's own, and not one for the next file of its name.
    /// Its own may have been written to since, as by `sha256sum a.in > a.in.ready`.
    fn is_spent(&self, marker: &OsStr, input: &Input) -> bool {
        let has_successor = || matches!(self.origin.stat(input.name()), Ok(Some(_)));
        input.marker.zip(self.retiring.stamp(marker).ok().flatten()).is_some_and(|(seen, moved)| {
            seen.has_same_content(moved) || seen.inode == moved.inode && !has_successor()
        })
    }

    fn dispose(&self, name: &OsStr, destination: &mut Destination) -> io::Result<()> {
        match destination {
            Destination::Deleted => self.retiring.remove_file(name),
            Destination::Archive(archive, generation) => {
                let path = self.folder.join(name);
                *generation =
                    Some(archive.place(&self.inbox.dir, &self.retiring, &path, *generation)?);
                Ok(())
            }
        }
    }

    /// Moving there and back alters the stamp, so it is taken anew.
    fn failed(&self, input: &Input, error: io::Error) -> Retirement {
        let stamp = self.origin.stamp(input.name()).ok().flatten();
        Retirement::Failed(
            stamp.filter(|stamp| stamp.has_same_content(input.stamp)).unwrap_or(input.stamp),
            error,
        )
    }
}

impl Drop for Exit<'_> {
    fn drop(&mut self) {
        for folder in self.folder.ancestors().filter(|folder| folder.file_name().is_some()) {
            let _ = self.inbox.dir.remove_folder(&Path::new(RETIRING).join(folder));
        }
    }
}

/// Returns an input to the inbox, under a free name if its own is taken, and gives that name.
/// With `marked`, its marker goes with it.
fn put_back(
    retiring: &Dir,
    name: &OsStr,
    origin: &Dir,
    marked: Option<&Config>,
) -> io::Result<OsString> {
    let (mut free, mut attempt) = (name.to_owned(), 0);
    loop {
        let markers = marked.and_then(|config| {
            names::marker_name(name, config).zip(names::marker_name(&free, config))
        });
        // The marker goes first: left alone in `.retiring`, it would count as used.
        let returned = match (origin.stat(&free)?, markers) {
            (Some(_), _) => Err(io::ErrorKind::AlreadyExists.into()),
            (None, Some((old, new))) => put_back_marker(retiring, &old, origin, &new)
                .and_then(|()| retiring.rename(name, origin, &free)),
            (None, None) => retiring.rename(name, origin, &free),
        };
        match returned {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => attempt += 1,
            returned => return returned.map(|()| free),
        }
        free = names::returned_name(name, attempt);
    }
}

fn put_back_marker(retiring: &Dir, marker: &OsStr, origin: &Dir, name: &OsStr) -> io::Result<()> {
    match retiring.rename(marker, origin, name) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => retiring.remove_file(marker),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        returned => returned,
    }
}

/// Puts back whatever a crash or a fault left on its way out.
pub fn recover(inbox: &Root, config: &Config) -> io::Result<()> {
    let retiring = match inbox.dir.child(RETIRING) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        retiring => retiring?,
    };
    retiring.drain(|dir, folder, files| {
        let is_marker =
            |name: &&OsString| matches!(names::role(&folder.join(name), config), Role::Marker(_));
        for name in files.iter().filter(|name| !is_marker(name)) {
            put_back(dir, name, &inbox.dir.ensure_path(folder, OPEN_MODE)?, Some(config))?;
        }
        // A marker that is still here has outlived its input, and must not vouch for the next.
        for marker in files.iter().filter(is_marker) {
            if dir.stat(marker)?.is_some() {
                Archive::new(archive::DONE).place(&inbox.dir, dir, &folder.join(marker), None)?;
            }
        }
        Ok(())
    })
}

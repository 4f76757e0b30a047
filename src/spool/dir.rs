//! An open folder. Every operation takes one name in it, and none follows a link.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, Stat};
use rustix::io::Errno;

use crate::os;

/// Anyone may enter, as far as the umask allows.
pub const OPEN_MODE: Mode = Mode::from_raw_mode(0o777);
/// For the daemon's own working folders, whose contents are on their way to somewhere else.
pub const PRIVATE_MODE: Mode = Mode::RWXU;

/// Tells one state of a file from another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    pub inode: u64,
    pub size: u64,
    /// Nanoseconds, for comparing only. Waiting is never timed by them.
    pub modified: i64,
    pub changed: i64,
}

impl Stamp {
    /// The same, but for what a rename alters.
    pub fn has_same_content(self, other: Self) -> bool {
        Self { changed: other.changed, ..self } == other
    }
}

impl From<&Stat> for Stamp {
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    fn from(stat: &Stat) -> Self {
        let time =
            |seconds: i64, nanos: i64| seconds.wrapping_mul(1_000_000_000).wrapping_add(nanos);
        let modified = time(stat.st_mtime as i64, stat.st_mtime_nsec as i64);
        Self {
            inode: stat.st_ino as u64,
            size: stat.st_size as u64,
            modified,
            // Moving one hard link alters this time for all of them, and changes none.
            changed: if stat.st_nlink > 1 {
                modified
            } else {
                time(stat.st_ctime as i64, stat.st_ctime_nsec as i64)
            },
        }
    }
}

pub fn file_type(stat: &Stat) -> FileType {
    FileType::from_raw_mode(stat.st_mode)
}

/// A handle that is cheap to clone.
#[derive(Clone)]
pub struct Dir(Arc<File>);

impl Dir {
    /// Opens a root. Its path is the operator's, so it may lead through links.
    pub fn open(path: &Path) -> io::Result<Self> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        Ok(Self(Arc::new(fs::open(path, flags, Mode::empty())?.into())))
    }

    pub fn handle(&self) -> &File {
        &self.0
    }

    pub fn child(&self, name: impl AsRef<OsStr>) -> io::Result<Self> {
        self.open_file(name.as_ref(), OFlags::RDONLY | OFlags::DIRECTORY).map(Arc::new).map(Self)
    }

    pub fn descend(&self, path: &Path) -> io::Result<Self> {
        path.iter().try_fold(self.clone(), |dir, name| dir.child(name))
    }

    /// Opens a folder, and first makes it if it is missing.
    pub fn ensure_child(&self, name: impl AsRef<OsStr>, mode: Mode) -> io::Result<Self> {
        let name = name.as_ref();
        match self.child(name) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            opened => return opened,
        }
        match fs::mkdirat(&self.0, name, mode) {
            Ok(()) | Err(Errno::EXIST) => self.child(name),
            Err(error) => Err(error.into()),
        }
    }

    pub fn ensure_path(&self, path: &Path, mode: Mode) -> io::Result<Self> {
        path.iter().try_fold(self.clone(), |dir, name| dir.ensure_child(name, mode))
    }

    /// Opens a file without waiting for a pipe's other end. A new file is 0666 less the umask.
    pub fn open_file(&self, name: &OsStr, flags: OFlags) -> io::Result<File> {
        let flags = flags | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        Ok(fs::openat(&self.0, name, flags, Mode::from_raw_mode(0o666))?.into())
    }

    /// What has this name, if anything does.
    pub fn stat(&self, name: &OsStr) -> io::Result<Option<Stat>> {
        match fs::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW) {
            Ok(stat) => Ok(Some(stat)),
            Err(Errno::NOENT | Errno::NAMETOOLONG) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    pub fn stamp(&self, name: &OsStr) -> io::Result<Option<Stamp>> {
        Ok(self.stat(name)?.as_ref().map(Stamp::from))
    }

    /// Whether `name` is this very file.
    pub fn holds(&self, name: &OsStr, file: &File) -> bool {
        match (self.stat(name), fs::fstat(file)) {
            (Ok(Some(named)), Ok(open)) => named.st_ino == open.st_ino,
            _ => false,
        }
    }

    /// Moves an entry, and never replaces one.
    pub fn rename(&self, name: &OsStr, to: &Self, new_name: &OsStr) -> io::Result<()> {
        os::rename_new(&self.0, name, &to.0, new_name)
    }

    pub fn remove_file(&self, name: &OsStr) -> io::Result<()> {
        Ok(fs::unlinkat(&self.0, name, AtFlags::empty())?)
    }

    /// Removes the folder at `path` below this one, if it is empty.
    pub fn remove_folder(&self, path: &Path) -> io::Result<()> {
        let (parent, name) = super::split(path);
        Ok(fs::unlinkat(&self.descend(parent)?.0, name, AtFlags::REMOVEDIR)?)
    }

    pub fn names(&self) -> io::Result<Vec<OsString>> {
        let mut names = Vec::new();
        for entry in fs::Dir::read_from(&self.0)? {
            match entry?.file_name().to_bytes() {
                b"." | b".." => {}
                name => names.push(OsStr::from_bytes(name).to_owned()),
            }
        }
        Ok(names)
    }

    /// Empties this folder. `dispose` gets each folder's handle, path and other entries in turn,
    /// and must move or delete those.
    pub fn drain(
        &self,
        mut dispose: impl FnMut(&Self, &Path, &[OsString]) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut folders = vec![PathBuf::new()];
        let mut visited = 0;
        while let Some(path) = folders.get(visited).cloned() {
            visited += 1;
            let dir = self.descend(&path)?;
            let is_folder = |name: &OsString| matches!(dir.stat(name), Ok(Some(stat)) if file_type(&stat).is_dir());
            let (inner, files): (Vec<_>, Vec<_>) = dir.names()?.into_iter().partition(is_folder);
            folders.extend(inner.iter().map(|name| path.join(name)));
            dispose(&dir, &path, &files)?;
        }
        folders[1..].iter().rev().try_for_each(|path| self.remove_folder(path))
    }

    /// Deletes everything in this folder.
    pub fn clear(&self) -> io::Result<()> {
        self.drain(|dir, _, files| files.iter().try_for_each(|name| dir.remove_file(name)))
    }
}

/// Whether an error says that a path does not lead to a folder, or no longer does.
pub fn is_no_folder(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::NOENT | Errno::NOTDIR | Errno::LOOP))
}

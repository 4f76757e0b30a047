//! What only Linux has, with a slower or less certain way round for other Unix systems.

pub mod children;
#[cfg(target_os = "linux")]
mod linux;
// Tests compile it on Linux too, so that it cannot rot.
#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(target_os = "linux", allow(dead_code))]
mod portable;

use std::ffi::OsStr;
use std::fs::File;
use std::io;

use rustix::fs::{AtFlags, linkat, renameat, statat, unlinkat};
use rustix::io::Errno;

#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(not(target_os = "linux"))]
pub use portable::*;

/// Whether anyone has a file open for writing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writers {
    None,
    Some,
    /// The kernel will not say: the file is another user's, or on a share.
    Unknown,
}

/// What a file system can be trusted to do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Abilities {
    /// A refused lease means that there is a writer.
    pub leases: bool,
    /// One call makes everything on it durable.
    pub sync_all: bool,
}

/// Renames without replacing, where the file system has no flag for that.
fn rename_by_link(from: &File, old: &OsStr, to: &File, new: &OsStr) -> io::Result<()> {
    match linkat(from, old, to, new, AtFlags::empty()) {
        Ok(()) => Ok(unlinkat(from, old, AtFlags::empty())?),
        // With no links either, looking first is all that is left.
        Err(Errno::PERM | Errno::OPNOTSUPP | Errno::NOSYS) => {
            match statat(to, new, AtFlags::SYMLINK_NOFOLLOW) {
                Ok(_) => Err(Errno::EXIST.into()),
                Err(Errno::NOENT) => Ok(renameat(from, old, to, new)?),
                Err(error) => Err(error.into()),
            }
        }
        Err(error) => Err(error.into()),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_portable_rename_moves_and_never_replaces() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a"), "a").unwrap();
        fs::write(folder.path().join("b"), "b").unwrap();
        let handle = File::open(folder.path()).unwrap();
        let rename = |new: &str| portable::rename_new(&handle, "a".as_ref(), &handle, new.as_ref());
        assert_eq!(rename("b").unwrap_err().kind(), io::ErrorKind::AlreadyExists);
        rename("c").unwrap();
        assert_eq!(fs::read(folder.path().join("b")).unwrap(), b"b");
        assert_eq!(fs::read(folder.path().join("c")).unwrap(), b"a");
        assert!(!folder.path().join("a").exists());
    }
}

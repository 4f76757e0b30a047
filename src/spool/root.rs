//! The inbox or the outbox, open and locked.

use std::fs::{self, File, Metadata, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::dir::Dir;
use super::{Doing, Fault};
use crate::os::{self, Abilities};
use crate::text::shown;

/// A killed daemon, or a `status` that is looking, lets go of the lock well within this.
const LOCK_WAIT: Duration = Duration::from_millis(300);

/// The lock is on the folder itself, so it cannot be deleted, and `kill -9` frees it.
pub struct Root {
    /// "inbox" or "outbox".
    pub role: &'static str,
    pub path: PathBuf,
    pub(super) dir: Dir,
    pub(super) abilities: Abilities,
    identity: (u64, u64),
}

impl Root {
    pub(super) fn open(role: &'static str, path: &Path) -> Result<Arc<Self>, Fault> {
        let action = format!("open the {role} {}", shown(path));
        let dir = make_durably(path).and_then(|()| Dir::open(path)).doing(&action)?;
        let deadline = Instant::now() + LOCK_WAIT;
        while let Err(error) = dir.handle().try_lock() {
            match error {
                TryLockError::Error(error) => return Err(error).doing(action),
                TryLockError::WouldBlock if Instant::now() < deadline => {
                    std::thread::sleep(LOCK_WAIT / 30)
                }
                TryLockError::WouldBlock => {
                    return Err(Fault::new(format_args!(
                        "another dropsolve is already running on the {role} {}",
                        shown(path)
                    )));
                }
            }
        }
        let identity = identity(&dir.handle().metadata().doing(action)?);
        let abilities = os::abilities(dir.handle());
        Ok(Arc::new(Self { role, path: path.to_owned(), dir, abilities, identity }))
    }

    /// Whether a daemon holds the folder at `path`.
    pub fn is_locked(path: &Path) -> bool {
        Dir::open(path).is_ok_and(|dir| {
            matches!(dir.handle().try_lock_shared(), Err(TryLockError::WouldBlock))
        })
    }

    /// The root that is at this one's path now.
    pub(super) fn current(root: &Arc<Self>) -> Result<Arc<Self>, Fault> {
        root.ensure_in_place().map(|()| root.clone()).or_else(|_| Self::open(root.role, &root.path))
    }

    /// The open handle pins the inode, so a new folder cannot have the same number.
    pub(super) fn ensure_in_place(&self) -> Result<(), Fault> {
        match fs::metadata(&self.path) {
            Ok(found) if identity(&found) == self.identity => Ok(()),
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(error).doing(format_args!("reach the {}", self.role))
            }
            _ => Err(Fault::new(format_args!("the {} was removed or replaced", self.role))),
        }
    }
}

fn identity(metadata: &Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

/// Makes a folder, and syncs the entries that lead to it.
fn make_durably(path: &Path) -> io::Result<()> {
    let missing = path.ancestors().take_while(|folder| !folder.exists()).count();
    fs::create_dir_all(path)?;
    path.ancestors().skip(1).take(missing).try_for_each(|parent| File::open(parent)?.sync_all())
}

/// Where an absolute path leads, or will lead once its missing folders are made.
pub fn resolved(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut resolved, component| {
        if component == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(component);
        }
        resolved.canonicalize().unwrap_or(resolved)
    })
}

//! What a system unit must do so that the daemon can use one of its folders.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::text::shown;

/// Folders that are too much to make writable for the sake of one below them.
const SHARED_PARENTS: [&str; 12] = [
    "/",
    "/etc",
    "/home",
    "/root",
    "/run",
    "/usr",
    "/usr/local",
    "/var",
    "/var/lib",
    "/var/spool",
    "/srv",
    "/opt",
];

/// The write bits of a mode's group and others.
const OTHERS_WRITE: u32 = 0o022;

/// The inbox or the outbox.
pub struct Folder {
    /// As the config names it.
    pub named: PathBuf,
    /// With links followed.
    pub real: PathBuf,
    /// What the sandbox leaves writable for it.
    pub writable: PathBuf,
    /// It is missing from a place where only root can make it.
    pub root_makes_it: bool,
}

impl Folder {
    /// A folder that a package makes on another machine, so that this one has no say.
    pub fn packaged(named: PathBuf) -> Self {
        let writable = parent_unless_shared(&named).to_owned();
        Self { real: named.clone(), named, writable, root_makes_it: false }
    }

    pub fn find(named: PathBuf) -> anyhow::Result<Self> {
        let nearest = nearest_existing(&named);
        let existing = nearest
            .canonicalize()
            .with_context(|| format!("cannot follow the link {}", shown(nearest)))?;
        let missing = named.strip_prefix(nearest)?;
        let real: PathBuf = existing.components().chain(missing.components()).collect();
        let is_missing = real != existing;
        // Where another user could plant a link, root must make nothing. The daemon does it there.
        let root_makes_it = is_missing && existing.ancestors().all(only_root_can_write);
        let writable = if is_missing && !root_makes_it {
            existing
        } else {
            parent_unless_shared(&real).to_owned()
        };
        Ok(Self { named, real, writable, root_makes_it })
    }
}

/// The path itself or the closest above it that is there, if only as a link to nothing.
pub fn nearest_existing(path: &Path) -> &Path {
    path.ancestors().find(|place| place.symlink_metadata().is_ok()).unwrap_or(path)
}

fn only_root_can_write(folder: &Path) -> bool {
    fs::metadata(folder).is_ok_and(|found| found.uid() == 0 && found.mode() & OTHERS_WRITE == 0)
}

/// A mount of the folder itself would pin it when it is replaced, so its parent is the better one.
fn parent_unless_shared(folder: &Path) -> &Path {
    match folder.parent() {
        Some(parent) if !SHARED_PARENTS.iter().any(|shared| parent == Path::new(shared)) => parent,
        _ => folder,
    }
}

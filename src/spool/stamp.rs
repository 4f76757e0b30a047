//! Tells one state of a file from another.

use std::hash::{Hash, Hasher};

use rustix::fs::Stat;
use serde::{Deserialize, Serialize};

const SECOND: i64 = 1_000_000_000;

/// What `stat` says of a file's content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub inode: u64,
    pub size: u64,
    /// Nanoseconds, for comparing only. Waiting is never timed by them.
    pub modified: i64,
    pub changed: i64,
}

/// The stamps of an input and its marker in eight bytes, since one is held for every file in the inbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest(u64);

impl Stamp {
    /// The same, but for what a rename alters.
    pub fn has_same_content(self, other: Self) -> bool {
        Self { changed: other.changed, ..self } == other
    }

    /// Whether its file system seems to keep only whole seconds.
    pub fn is_coarse(self) -> bool {
        self.changed % SECOND == 0
    }

    pub fn digest(self, marker: Option<Self>) -> Digest {
        let mut hasher = std::hash::DefaultHasher::new();
        (self, marker).hash(&mut hasher);
        Digest(hasher.finish())
    }
}

impl From<&Stat> for Stamp {
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    fn from(stat: &Stat) -> Self {
        let time = |seconds: i64, nanos: i64| seconds.wrapping_mul(SECOND).wrapping_add(nanos);
        let modified = time(stat.st_mtime as i64, stat.st_mtime_nsec as i64);
        let changed = time(stat.st_ctime as i64, stat.st_ctime_nsec as i64);
        Self {
            inode: stat.st_ino as u64,
            size: stat.st_size as u64,
            modified,
            // Moving one hard link alters this time for all of them, and changes none.
            changed: if stat.st_nlink > 1 { modified } else { changed },
        }
    }
}

//! The daemon's own folders, and the scratch files in them.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use rustix::fs::{Mode, Stat, fstat};

use super::dir::{Dir, PRIVATE_FILE};
use super::trust::{Trust, mode, own_user};

/// A share or a FAT disk shows the daemon's files as another user's. Each of these is such a device
/// and that user.
static ALIASES: Mutex<Vec<(u64, u32)>> = Mutex::new(Vec::new());

/// Whether a file is the daemon's, as far as is known of its file system.
pub fn is_own(file: &Stat) -> bool {
    file.st_uid == own_user() || aliases().contains(&alias(file))
}

/// Opens a folder of the daemon's own. One that someone else has put there fails with `AlreadyExists`.
pub fn open_own(parent: &Dir, name: &OsStr) -> io::Result<Dir> {
    vouch_for(parent, parent.open_folder(name)?)
}

/// The same, but it first makes the folder if it is missing. True if it was made.
pub fn ensure_own(parent: &Dir, name: &OsStr, mode: Mode) -> io::Result<(Dir, bool)> {
    let (folder, is_new) = parent.ensure_folder(name, mode)?;
    Ok((vouch_for(parent, folder)?, is_new))
}

fn vouch_for(parent: &Dir, folder: File) -> io::Result<Dir> {
    let stat = fstat(&folder)?;
    let mut dir = parent.adopt(folder, Trust::Stowaway);
    if !is_own(&stat) {
        // A file that is made there with no powers shows whose the daemon's files seem to be.
        match probe(&dir) {
            Ok(probe) if probe.st_uid == stat.st_uid => aliases().push(alias(&stat)),
            Err(error) if error.kind() != io::ErrorKind::PermissionDenied => return Err(error),
            _ => return Err(io::ErrorKind::AlreadyExists.into()),
        }
    }
    dir.trust = Trust::Own;
    Ok(dir)
}

#[allow(clippy::unnecessary_cast, reason = "the field's type differs between systems")]
fn alias(file: &Stat) -> (u64, u32) {
    (file.st_dev as u64, file.st_uid)
}

fn aliases() -> MutexGuard<'static, Vec<(u64, u32)>> {
    ALIASES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether files in this folder get the mode that they are made with. On many shares all have one mode.
pub fn keeps_modes(dir: &Dir) -> io::Result<bool> {
    Ok(mode(&probe(dir)?) == PRIVATE_FILE)
}

/// What a private file that the daemon makes here looks like.
fn probe(dir: &Dir) -> io::Result<Stat> {
    let (name, file) = create_scratch(dir, PRIVATE_FILE)?;
    let stat = fstat(file);
    dir.remove_file(&name)?;
    Ok(stat?)
}

/// Makes a hidden file under a name that no other has. Short names make a folder faster.
pub fn create_scratch(dir: &Dir, mode: Mode) -> io::Result<(OsString, File)> {
    static PID: LazyLock<u32> = LazyLock::new(std::process::id);
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    let name = OsString::from(format!(".{:x}-{:x}", *PID, SERIAL.fetch_add(1, Ordering::Relaxed)));
    dir.create_file(&name, mode).map(|file| (name, file))
}

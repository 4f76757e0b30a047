//! The locks that keep a folder to one daemon. The kernel holds them, so `kill -9` frees them.

use std::fs::{File, TryLockError};
use std::io;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use rustix::process::Pid;

use super::dir::{Dir, OPEN_FILE};
use crate::os;

pub const LOCK_FILE: &str = ".dropsolve.lock";
/// A killed daemon, or a `status` that is looking, lets go of a lock well within this.
const WAIT: Duration = Duration::from_millis(300);
const PAUSE: Duration = Duration::from_millis(10);
/// On SMB a locked byte cannot be read, so the one that is locked lies far past any text.
const LOCKED_BYTE: libc::off_t = 1 << 30;

/// Locks a root, or fails with `WouldBlock`. The lock lasts while `dir` and the returned file are open.
pub fn lock_root(dir: &Dir) -> io::Result<Option<File>> {
    // The lock on the folder itself cannot be deleted, but other machines do not see it.
    retry(|| dir.handle().try_lock().map_err(io::Error::from))?;
    if os::is_on_local_disk(dir.handle()) {
        return Ok(None);
    }
    // A share that is read-only, or has no locks, can still be served.
    let Ok(file) = dir.append_to_file(LOCK_FILE.as_ref(), OPEN_FILE) else { return Ok(None) };
    match retry(|| lock_file(&file)) {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Err(error),
        _ => Ok(Some(file)),
    }
}

/// Whether a daemon on this machine has locked the folder.
pub fn is_folder_locked(folder: &File) -> bool {
    matches!(folder.try_lock_shared(), Err(TryLockError::WouldBlock))
}

/// Takes a POSIX lock, which tells others the holder's pid.
pub fn lock_file(file: &File) -> io::Result<()> {
    match fcntl(file, FcntlArg::F_SETLK(&locked_byte())) {
        Err(Errno::EACCES) => Err(io::ErrorKind::WouldBlock.into()),
        locked => Ok(locked.map(drop)?),
    }
}

/// Who holds a file's lock.
#[derive(Clone, Copy, PartialEq)]
pub enum Holder {
    Nobody,
    Process(Pid),
    /// A process in another container, or on another machine.
    Elsewhere,
}

pub fn holder(file: &File) -> io::Result<Holder> {
    let mut lock = locked_byte();
    lock.l_type = libc::F_RDLCK as _;
    fcntl(file, FcntlArg::F_GETLK(&mut lock))?;
    if lock.l_type == libc::F_UNLCK as libc::c_short {
        return Ok(Holder::Nobody);
    }
    Ok(Pid::from_raw(lock.l_pid.max(0)).map_or(Holder::Elsewhere, Holder::Process))
}

fn locked_byte() -> libc::flock {
    let (l_type, l_whence) = (libc::F_WRLCK as _, libc::SEEK_SET as _);
    libc::flock { l_type, l_whence, l_start: LOCKED_BYTE, l_len: 1, l_pid: 0 }
}

fn retry(mut lock: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    let deadline = Instant::now() + WAIT;
    loop {
        match lock() {
            Err(error)
                if error.kind() == io::ErrorKind::WouldBlock && Instant::now() < deadline =>
            {
                std::thread::sleep(PAUSE)
            }
            locked => return locked,
        }
    }
}

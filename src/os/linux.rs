//! Leases, `syncfs`, `renameat2` and process handles.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::{Arc, LazyLock};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{RenameFlags, fstatfs, renameat_with, syncfs};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};

use super::{Abilities, Writers, rename_by_link};

/// `statfs` types: ext2 to ext4, XFS, Btrfs, F2FS and tmpfs.
const LOCAL_DISKS: [u32; 5] = [0xef53, 0x5846_5342, 0x9123_683e, 0xf2f5_2010, 0x0102_1994];
/// NFS, CIFS and SMB2. Their clients also refuse a lease that the server has not granted them.
const SHARES: [u32; 3] = [0x6969, 0xff53_4d42, 0xfe53_4d42];

pub fn abilities(folder: &File) -> Abilities {
    let Ok(system) = fstatfs(folder) else { return Abilities::default() };
    let kind = system.f_type as u32;
    Abilities { leases: !SHARES.contains(&kind), sync_all: LOCAL_DISKS.contains(&kind) }
}

/// Asks for a read lease, which is refused while a writer has the file open or mapped.
pub fn writers(file: &File) -> Writers {
    // A writer that arrives during the lease raises SIGIO, which would otherwise end the process.
    static SURVIVES_SIGIO: LazyLock<bool> =
        LazyLock::new(|| signal_hook::flag::register(libc::SIGIO, Arc::default()).is_ok());
    if !*SURVIVES_SIGIO {
        return Writers::Unknown;
    }
    match set_lease(file, libc::F_RDLCK).and_then(|()| set_lease(file, libc::F_UNLCK)) {
        Ok(()) => Writers::None,
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Writers::Some,
        Err(_) => Writers::Unknown,
    }
}

#[expect(unsafe_code, reason = "no maintained crate wraps F_SETLEASE")]
fn set_lease(file: &File, kind: libc::c_int) -> io::Result<()> {
    // SAFETY: the descriptor stays open during the call, which takes integers and touches no memory.
    let status = unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, kind) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Makes the whole file system of `folder` durable.
pub fn sync_all(folder: &File) -> io::Result<()> {
    Ok(syncfs(folder)?)
}

/// Renames, but fails with `AlreadyExists` rather than replace anything.
pub fn rename_new(from: &File, old: &OsStr, to: &File, new: &OsStr) -> io::Result<()> {
    match renameat_with(from, old, to, new, RenameFlags::NOREPLACE) {
        Err(Errno::INVAL | Errno::NOSYS) => rename_by_link(from, old, to, new),
        result => Ok(result?),
    }
}

/// One process, even if its pid is later given to another.
pub struct Process(OwnedFd);

impl Process {
    pub fn find(pid: Pid) -> io::Result<Self> {
        Ok(Self(pidfd_open(pid, PidfdFlags::empty())?))
    }

    /// Asks it to stop, and waits until it has gone.
    pub fn stop(&self) -> io::Result<()> {
        pidfd_send_signal(&self.0, Signal::TERM)?;
        retry_on_intr(|| poll(&mut [PollFd::new(&self.0, PollFlags::IN)], None))?;
        Ok(())
    }
}

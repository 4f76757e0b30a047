//! Leases, `syncfs`, `renameat2`, holes and pipes.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::sync::{Arc, LazyLock};

use rustix::fs::{OFlags, RenameFlags, SeekFrom, fstatfs, renameat_with, seek, syncfs};
use rustix::io::Errno;

use crate::os::facts::Writers;

/// Opens a folder only to pass through it, which needs no right to list it.
pub const PASS_THROUGH: OFlags = OFlags::PATH;

/// `statfs` types: ext2 to ext4, XFS, Btrfs, F2FS and tmpfs.
const LOCAL_DISKS: [u32; 5] = [0xef53, 0x5846_5342, 0x9123_683e, 0xf2f5_2010, 0x0102_1994];
const NFS: [u32; 1] = [0x6969];
/// CIFS and SMB2.
const SMB: [u32; 2] = [0xff53_4d42, 0xfe53_4d42];

/// Whether only this kernel changes the file system, so that every change sends an event and
/// [`sync_all`] makes it durable.
pub fn is_on_local_disk(file: &File) -> bool {
    is_on(&LOCAL_DISKS, file)
}

pub fn is_on_smb(file: &File) -> bool {
    is_on(&SMB, file)
}

fn is_on(kinds: &[u32], file: &File) -> bool {
    fstatfs(file).is_ok_and(|system| kinds.contains(&(system.f_type as u32)))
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
        // A share's client also refuses a lease that the server has not granted it.
        Err(_) if is_on(&NFS, file) || is_on_smb(file) => Writers::Unknown,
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

/// Renames, but fails with `AlreadyExists` rather than replace anything, and with `Unsupported`
/// where the file system cannot promise that.
pub fn rename_new(from: &File, old: &OsStr, to: &File, new: &OsStr) -> io::Result<()> {
    match renameat_with(from, old, to, new, RenameFlags::NOREPLACE) {
        Err(Errno::INVAL | Errno::NOSYS) => Err(io::ErrorKind::Unsupported.into()),
        result => Ok(result?),
    }
}

/// The first stretch of `range` that is no hole. Where that cannot be told, it is all of the range.
pub fn next_data(file: &File, range: Range<u64>) -> Option<Range<u64>> {
    let data = match seek(file, SeekFrom::Data(range.start)) {
        Ok(start) => start..seek(file, SeekFrom::Hole(start)).unwrap_or(range.end).min(range.end),
        Err(Errno::NXIO) => return None,
        Err(_) => range,
    };
    Some(data).filter(|data| !data.is_empty())
}

/// Lets a pipe's writer get further ahead of its reader, so that they wake each other less often.
pub fn widen_pipe(pipe: &File) {
    /// Four times the default. More is no faster.
    const BYTES: usize = 256 << 10;
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, BYTES);
}

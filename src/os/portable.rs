//! The same services from plain POSIX.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use super::{Abilities, Writers, rename_by_link};

pub fn abilities(_folder: &File) -> Abilities {
    Abilities::default()
}

pub fn writers(_file: &File) -> Writers {
    Writers::Unknown
}

pub fn sync_all(_folder: &File) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn rename_new(from: &File, old: &OsStr, to: &File, new: &OsStr) -> io::Result<()> {
    rename_by_link(from, old, to, new)
}

/// A process by its pid, which the caller has just seen to hold the daemon's lock.
pub struct Process(Pid);

impl Process {
    pub fn find(pid: Pid) -> io::Result<Self> {
        test_kill_process(pid)?;
        Ok(Self(pid))
    }

    pub fn stop(&self) -> io::Result<()> {
        kill_process(self.0, Signal::TERM)?;
        while test_kill_process(self.0).is_ok() {
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(())
    }
}

//! A handle on another process.

use std::io;
use std::os::fd::OwnedFd;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};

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

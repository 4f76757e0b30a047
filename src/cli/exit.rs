//! The exit statuses.

use std::process::ExitCode;

/// How a command ended. Of two, the greater is the one to report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// All is well.
    Success = 0,
    /// An input was refused, an answer differs, or a program fails.
    Refused = 1,
    /// Bad usage or configuration, or a fault of the machine.
    Fault = 2,
    /// `status` found no daemon.
    NoDaemon = 3,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

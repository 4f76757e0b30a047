//! What keeps a step from being done.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::text::shown;

/// A fault of the machine, in words. It is never blamed on a file, and the work is tried again.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{text}")]
pub struct Fault {
    text: Arc<str>,
    denied: Option<Denied>,
}

/// What the daemon was not allowed to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Denied {
    ReadingFile,
    ListingFolder,
    MovingFile,
}

/// Why an input did not get through a step.
#[derive(Debug)]
pub enum Setback {
    /// It changed, vanished or got a writer after it was read.
    Changed,
    /// It changed as it was leaving, and is back in the inbox at this path.
    Returned(PathBuf),
    Failed(Fault),
}

impl Fault {
    pub fn new(message: impl Display) -> Self {
        Self { text: message.to_string().into(), denied: None }
    }

    pub fn during(action: impl Display, error: &io::Error) -> Self {
        Self::new(format_args!("cannot {action}: {error}"))
    }

    /// The fault of a step on the inbox that a sender's permissions may have stopped.
    pub fn of(step: Denied, error: &io::Error) -> Self {
        let action = match step {
            Denied::ReadingFile => "read the input",
            Denied::ListingFolder => "list the folder",
            Denied::MovingFile => "move the input out of the inbox",
        };
        let denied = (error.kind() == io::ErrorKind::PermissionDenied).then_some(step);
        Self { denied, ..Self::during(action, error) }
    }

    /// The fault as it befell `path` in the inbox, with the command that mends it if there is one.
    pub fn explained(&self, inbox: &Path, path: &Path) -> String {
        let Some(denied) = self.denied else { return self.to_string() };
        let subject =
            if denied == Denied::MovingFile { path.parent().unwrap_or(path) } else { path };
        let command = if subject.as_os_str().is_empty() {
            format!("chown {} {}", rustix::process::geteuid().as_raw(), shell_word(inbox))
        } else {
            let rights = if denied == Denied::ReadingFile { "a+r" } else { "a+rwx,-t" };
            format!("chmod {rights} {}", shell_word(&inbox.join(subject)))
        };
        format!("{self}; if it belongs here, its owner can run: {command}")
    }
}

/// A path as one word of a shell command.
pub fn shell_word(path: &Path) -> String {
    // Quoting fails only for a zero byte, which `shown` has escaped.
    shlex::try_quote(&shown(path)).unwrap_or_default().into_owned()
}

impl From<Fault> for Setback {
    fn from(fault: Fault) -> Self {
        Self::Failed(fault)
    }
}

/// Says what was being done when a system call failed.
pub trait Doing<T> {
    fn doing(self, action: impl Display) -> Result<T, Fault>;
}

impl<T> Doing<T> for io::Result<T> {
    fn doing(self, action: impl Display) -> Result<T, Fault> {
        self.map_err(|error| Fault::during(action, &error))
    }
}

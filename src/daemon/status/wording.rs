//! Why a file waits, in words that everyone who reads the log may see.

use std::path::Path;

use crate::daemon::scheduler::Wait;
use crate::puzzle::Refusal;

/// A refusal quotes its input, so that of a private input gives only the line.
pub fn public_cause(refusal: &Refusal, is_private: bool) -> String {
    const HIDDEN: &str = "the input is private, so only its .err gives the cause";
    match refusal.line() {
        _ if !is_private => refusal.to_string(),
        Some(line) => format!("line {line}: {HIDDEN}"),
        None => HIDDEN.into(),
    }
}

pub fn reason(wait: &Wait, inbox: &Path, path: &Path) -> String {
    match wait {
        Wait::Fault(fault) => format!("retrying after a fault: {}", fault.explained(inbox, path)),
        Wait::Open => "still open for writing".into(),
        Wait::CutShort(cause) => format!("may be cut short: {cause}"),
        Wait::Download(name) => format!("may be cut short: the download {name} is beside it"),
        Wait::Marker => "its marker file has not come".into(),
        Wait::Settling | Wait::Lingering => "settling, or queued".into(),
    }
}

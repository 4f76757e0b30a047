//! How a file relates to the version of it that was answered last, and how long it is to stay.

use std::io;

use crate::config::After;
use crate::daemon::scheduler::{Arrival, Job, Policy};
use crate::os;
use crate::pipeline::Verdict;
use crate::spool::{Input, Stay};

/// Senders that copy by blocks stop at a multiple of this.
const BLOCK: u64 = 512;
/// An SMB server sets a file's time once more, two seconds after its last write.
const SMB_DELAY_NANOSECONDS: u64 = 3_000_000_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    /// Nothing of this name has been answered.
    First,
    /// It is the drop that was answered, though its times or its mode may have been set since.
    Same,
    /// It begins with all that was answered, and has more.
    Extended,
    /// It has other bytes, or the same bytes were sent again.
    Replaced,
}

/// Whether the stamp alone shows that this is the drop that was answered.
pub fn is_plainly_same(input: &Input, job: &Job) -> bool {
    job.earlier.as_ref().is_some_and(|earlier| {
        let needs_reading = earlier.fingerprint.is_some() && (earlier.is_racy || job.is_sent_again);
        let is_same = input.stamp == earlier.stamp
            || earlier.was_moved && input.stamp.has_same_content(earlier.stamp);
        is_same && !needs_reading
    })
}

pub fn version(input: &Input, job: &Job, policy: &Policy) -> io::Result<Version> {
    let Some(earlier) = &job.earlier else { return Ok(Version::First) };
    if is_plainly_same(input, job) {
        return Ok(Version::Same);
    }
    let (now, then) = (input.stamp, earlier.stamp);
    if now.size < then.size
        || earlier.fingerprint.is_none()
        || Some(input.fingerprint(then.size)?) != earlier.fingerprint
    {
        return Ok(Version::Replaced);
    }
    let is_touched = now.modified != then.modified;
    let is_disturbed = is_touched || now.changed != then.changed && !earlier.was_moved;
    let was_written = if job.is_sent_again {
        // The event may be a late one, for a write that has been answered.
        is_disturbed || now.is_coarse()
    } else if is_touched
        && now.modified.abs_diff(then.modified) < SMB_DELAY_NANOSECONDS
        && os::is_on_smb(&input.file)
    {
        false
    } else if job.arrival == Arrival::Unseen {
        // With no events, `cp -p` of the same bytes looks like `chmod`.
        is_disturbed
    } else {
        // A kept file may be touched to have it answered again.
        is_touched && policy.after == After::Keep
    };
    Ok(if now.size > then.size {
        Version::Extended
    } else if was_written || now.inode != then.inode {
        Version::Replaced
    } else {
        Version::Same
    })
}

/// Whether the sender has shown that it has finished.
pub fn is_finished(input: &Input, job: &Job) -> bool {
    job.arrival == Arrival::Renamed || input.marker.is_some()
}

pub fn stay(input: &Input, job: &Job, verdict: &Verdict) -> Stay {
    let ends_at_block = input.stamp.size.is_multiple_of(BLOCK);
    let looks_interrupted = match verdict {
        Ok(summary) => summary.open_ended || ends_at_block && !summary.has_count,
        Err(refusal) => refusal.cut_short || ends_at_block,
    };
    // An interrupted sender's last act is a write. So where a rename would not have been seen, any
    // later change, which a rename is, speaks against an interruption.
    let was_left_whole = match job.arrival {
        Arrival::Unseen => input.stamp.changed > input.stamp.modified,
        arrival => arrival == Arrival::SavedOver,
    };
    if is_finished(input, job) {
        Stay::Brief
    } else if looks_interrupted && !was_left_whole {
        Stay::Long
    } else {
        Stay::Usual
    }
}

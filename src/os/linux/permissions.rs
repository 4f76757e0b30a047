//! Capabilities and POSIX access lists.

use std::fs::File;
use std::io;
use std::sync::LazyLock;

use rustix::fs::{XattrFlags, fgetxattr, fsetxattr};
use rustix::thread::{CapabilitySet, CapabilitySets, capabilities, set_capabilities};

use crate::os::facts::{Grant, Powers};

const ACCESS_LIST: &str = "system.posix_acl_access";
/// Room for a list of 127 entries.
const LONGEST_LIST: usize = 1024;
const CAPSET_IS_BLOCKED: &str = "the daemon may not put down its privileges, because `capset` is \
    blocked; write its unit again with `dropsolve service`";

/// Runs `work` with no more than these powers. Capabilities belong to a thread, so others keep theirs.
pub fn with_powers<T>(powers: Powers, work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    static HELD: LazyLock<rustix::io::Result<CapabilitySets>> =
        LazyLock::new(|| capabilities(None));
    let past_modes = CapabilitySet::DAC_OVERRIDE | CapabilitySet::DAC_READ_SEARCH;
    let withheld = match powers {
        Powers::Full => return work(),
        Powers::Sticky => past_modes,
        Powers::None => past_modes | CapabilitySet::FOWNER,
    };
    let held = (*HELD)?;
    if !held.effective.intersects(withheld) {
        return work();
    }
    set_capabilities(None, CapabilitySets { effective: held.effective - withheld, ..held })
        .map_err(|_| io::Error::other(CAPSET_IS_BLOCKED))?;
    let result = work();
    set_capabilities(None, held)?;
    result
}

/// The file's access list as the kernel stores it, unless its mode says everything.
pub fn access_list(file: &File) -> Option<Vec<u8>> {
    let mut list = [0; LONGEST_LIST];
    match fgetxattr(file, ACCESS_LIST, &mut list) {
        Ok(length) => Some(list[..length].to_vec()),
        Err(rustix::io::Errno::RANGE) => Some(Vec::new()),
        Err(_) => None,
    }
}

/// Replaces the file's access list, and with it the permissions in its mode.
pub fn set_access_list(file: &File, list: &[u8]) -> io::Result<()> {
    Ok(fsetxattr(file, ACCESS_LIST, list, XattrFlags::empty())?)
}

/// The list for a grant. The layout and the tags are those of `linux/posix_acl_xattr.h`.
pub fn access_list_of(grant: Grant) -> Vec<u8> {
    const VERSION: u32 = 2;
    const NO_ID: u32 = u32::MAX;
    let [owner, user, own_group, group, mask, others] = [0x01_u16, 0x02, 0x04, 0x08, 0x10, 0x20];
    let named = [grant.other_user, grant.other_group].into_iter().flatten();
    let widest = named.fold(grant.own_group, |widest, (_, rights)| widest | rights);
    let entries = [
        (owner, Some((NO_ID, grant.owner))),
        (user, grant.other_user),
        (own_group, Some((NO_ID, grant.own_group))),
        (group, grant.other_group),
        (mask, grant.needs_access_list().then_some((NO_ID, widest))),
        (others, Some((NO_ID, 0))),
    ];
    let mut list = VERSION.to_le_bytes().to_vec();
    for (tag, entry) in entries {
        if let Some((id, rights)) = entry {
            list.extend([tag.to_le_bytes(), rights.to_le_bytes()].as_flattened());
            list.extend(id.to_le_bytes());
        }
    }
    list
}

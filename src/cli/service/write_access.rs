//! The check, at the start of a service, that its unit still fits its config.
//!
//! A unit leaves only the folders that it was written for writable. With others the daemon would
//! run and answer nothing.

use std::path::Path;

use anyhow::bail;
use rustix::fs::{StatVfsMountFlags, statvfs};

use super::folder::nearest_existing;
use crate::config::{After, Source};
use crate::text::shown;

/// A system unit puts its own name here.
pub const UNIT_VARIABLE: &str = "DROPSOLVE_UNIT";

/// Fails if a unit keeps the daemon from one of its folders, with the commands that mend that.
pub fn ensure(source: &Source) -> anyhow::Result<()> {
    let (Ok(unit), Some(file)) = (std::env::var(UNIT_VARIABLE), &source.file) else {
        return Ok(());
    };
    let config = source.load()?;
    let only_reads_inbox = config.inputs.after == After::Keep && config.inbox.exists();
    let (role, folder) = if is_shut(&config.outbox) {
        ("outbox", shown(&config.outbox))
    } else if is_shut(&config.inbox) && !only_reads_inbox {
        ("inbox", shown(&config.inbox))
    } else {
        return Ok(());
    };
    let (binary, account) = (shown(std::env::current_exe()?), std::env::var("USER")?);
    let (file, output) = (shown(file), format!("/etc/systemd/system/{unit}"));
    let rewrite =
        [&binary, "service", "--config", &file, "--account", &account, "--output", &output];
    let (rewrite, name) = (shlex::try_join(rewrite)?, shlex::try_quote(&unit)?);
    bail!(
        "the unit {unit} does not let the daemon write to the {role} {folder}\n\
         If that folder is new, write the unit again:\n  \
         sudo {rewrite}\n  \
         sudo systemctl daemon-reload && sudo systemctl restart {name}"
    )
}

/// What the sandbox does not open is mounted read-only, or hidden so that a link to it dangles.
fn is_shut(folder: &Path) -> bool {
    let place = nearest_existing(folder);
    match statvfs(place) {
        Ok(mount) => mount.f_flag.contains(StatVfsMountFlags::RDONLY),
        Err(_) => place.is_symlink(),
    }
}

//! The part of a system unit that confines the daemon.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::PathBuf;

use super::folder::Folder;
use super::quoting::quoted;
use super::write_access::UNIT_VARIABLE;

/// The settings that do not depend on any path.
const FIXED: &str = include_str!("sandbox.conf");
/// Folders that the daemon's capabilities would let it read, and that it has no business in.
/// A private `/tmp` would not do: an inbox that was moved there would be watched, and stay empty.
const PRIVATE: [&str; 13] = [
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/ssh",
    "/etc/ssl/private",
    "/boot",
    "/tmp",
    "/var/backups",
    "/var/lib",
    "/var/log",
    "/var/mail",
    "/var/tmp",
];
const HOMES: [&str; 3] = ["/home", "/root", "/run/user"];
/// Makes the folder `$1` for the account `$2` and its group, with the mode `$3`, unless it is there.
const MAKE_FOLDER: &str =
    r#"test -e "$1" || { umask 022 && mkdir -p -m "$3" "$1" && chown -h "$2:" "$1"; }"#;
/// The group can write both folders. The inbox is sticky; from the outbox, collectors may delete.
const MODES: [&str; 2] = ["3770", "2770"];

pub struct Sandbox {
    pub account: String,
    /// The inbox and the outbox.
    pub folders: [Folder; 2],
    /// The binary and the config.
    pub files: [PathBuf; 2],
}

impl Sandbox {
    pub fn text(&self) -> anyhow::Result<String> {
        let account = &self.account;
        let mut text = format!("User={account}\n");
        for (folder, mode) in self.folders.iter().zip(MODES) {
            if folder.root_makes_it {
                let path = quoted(&folder.real)?;
                writeln!(text, "ExecStartPre=+:sh -c '{MAKE_FOLDER}' sh {path} {account} {mode}")?;
            }
        }
        writeln!(text, "# With other folders in the config, the start fails and says so.")?;
        writeln!(text, "Environment={UNIT_VARIABLE}=%n")?;
        for place in self.folders.iter().map(|folder| &folder.writable).collect::<BTreeSet<_>>() {
            // Without the dash, a missing place stops every command before it can make or name it.
            writeln!(text, "ReadWritePaths=-{}", quoted(place)?)?;
        }
        let hidden = PRIVATE.into_iter().filter(|place| !self.needs(place));
        let hidden: Vec<_> = hidden.map(|place| format!("-{place}")).collect();
        writeln!(text, "InaccessiblePaths={}", hidden.join(" "))?;
        let needs_a_home = HOMES.iter().any(|place| self.needs(place));
        writeln!(text, "ProtectHome={}", if needs_a_home { "read-only" } else { "yes" })?;
        Ok(text + FIXED)
    }

    /// Whether one of the daemon's paths starts or ends inside `place`.
    fn needs(&self, place: &str) -> bool {
        let folders = self.folders.iter().flat_map(|folder| [&folder.named, &folder.real]);
        let real_files: Vec<_> = self.files.iter().flat_map(|file| file.canonicalize()).collect();
        folders.chain(&self.files).chain(&real_files).any(|path| path.starts_with(place))
    }
}

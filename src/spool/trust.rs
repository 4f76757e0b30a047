//! When the daemon uses its privileges. Through it, nobody is to read, move or delete what they
//! could not themselves.
//!
//! Whoever can write a folder can move it, with all that is inside, so a file's being in the inbox
//! does not show that its owner put it there. Hence:
//!
//! 1. Privileges are used only on what an ordinary user owns, and only where everyone who could
//!    have brought it there could also have emptied it. That is this file.
//! 2. What comes of a private input is open to that input's readers alone (`readers.rs`).
//! 3. Only folders that the daemon made are trusted as its own (`Root::own_folder`).
//! 4. No new link is followed at a root, nor one that another user made (`root.rs`).

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::sync::LazyLock;

use rustix::fs::{Mode, Stat, XattrFlags, fgetxattr, fsetxattr};

use super::side::Side;
use crate::os::Powers;
use crate::text::shown;

pub const ROOT_USER: u32 = 0;

/// The daemon's folders at the top of a root carry their own name in this attribute, since whoever can
/// write the root can rename them.
const TRUE_NAME: &str = "user.dropsolve.name";

/// The user that the daemon runs as.
pub fn own_user() -> u32 {
    static USER: LazyLock<u32> = LazyLock::new(|| rustix::process::geteuid().as_raw());
    *USER
}

/// Whose a folder is, given the folders above it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trust {
    /// A root, or a folder of the daemon's user that has only the operator's folders above it.
    Own,
    /// Root's, with only the operator's folders above it: for instance a folder for a class.
    Operator,
    /// It and the folders above it, up to the one that was dropped, are one ordinary user's.
    Sender { user: u32, movers: Movers },
    /// It may have been brought here by someone who could not have emptied it.
    Stowaway,
}

/// Those besides its owner who can write a folder, and so move it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Movers {
    Nobody,
    Group(u32),
    Anyone,
}

impl Trust {
    /// The trust in a folder that lies in this one. An error means that it is not to be entered.
    pub fn below(self, folder: &Stat, side: Side) -> io::Result<Self> {
        let (user, movers) = (folder.st_uid, Movers::of(folder));
        let is_harmless = match side {
            Side::Inbox => Movers::Anyone.can_empty(folder),
            // The daemon makes folders for results inside those of collectors.
            Side::Outbox => mode(folder).contains(Mode::RGRP | Mode::XGRP),
        };
        Ok(match self {
            Self::Own | Self::Operator if user == own_user() => Self::Own,
            Self::Own | Self::Operator if user == ROOT_USER => Self::Operator,
            Self::Own | Self::Operator if movers.can_empty(folder) => Self::Sender { user, movers },
            Self::Sender { user: sender, movers } if user == sender && movers.can_empty(folder) => {
                self
            }
            // An owner's rights cannot be put down as capabilities can.
            _ if user == own_user() && !is_harmless => {
                return Err(rustix::io::Errno::ACCESS.into());
            }
            _ => Self::Stowaway,
        })
    }

    /// The powers to list the folder with, and to move files into it and out of it.
    pub fn powers(self) -> Powers {
        match self {
            Self::Own | Self::Sender { .. } => Powers::Full,
            Self::Operator => Powers::Sticky,
            Self::Stowaway => Powers::None,
        }
    }

    /// Whether a file in this folder may be read with privileges.
    pub fn lends_to(self, file: &Stat) -> bool {
        self != Self::Stowaway && (file.st_uid != ROOT_USER || own_user() == ROOT_USER)
    }

    /// The trust in a root, given the folders above it. One who can rename any of those can put
    /// another's folder in the root's place.
    pub fn of_root(root: &Stat, above: &[Stat]) -> Self {
        let is_fixed = |folder: &Stat| {
            [ROOT_USER, own_user(), root.st_uid].contains(&folder.st_uid)
                && (Movers::of(folder) == Movers::Nobody || mode(folder).contains(Mode::SVTX))
        };
        if root.st_uid == own_user() || above.iter().all(is_fixed) {
            Self::Own
        } else {
            Self::Operator
        }
    }
}

impl Movers {
    fn of(folder: &Stat) -> Self {
        if mode(folder).contains(Mode::WOTH) {
            Self::Anyone
        } else if mode(folder).contains(Mode::WGRP) {
            Self::Group(folder.st_gid)
        } else {
            Self::Nobody
        }
    }

    fn can_empty(self, folder: &Stat) -> bool {
        let allows =
            |rights: Mode| mode(folder).contains(rights) && !mode(folder).contains(Mode::SVTX);
        match self {
            Self::Nobody => true,
            Self::Group(group) if group == folder.st_gid => allows(Mode::RWXG),
            Self::Group(_) | Self::Anyone => allows(Mode::RWXG | Mode::RWXO),
        }
    }
}

pub fn mode(stat: &Stat) -> Mode {
    Mode::from_raw_mode(stat.st_mode)
}

/// The name under which the daemon has used this folder as its own.
pub fn true_name(folder: &File) -> Option<String> {
    let mut name = [0; 32];
    let length = fgetxattr(folder, TRUE_NAME, &mut name).ok()?;
    Some(shown(OsStr::from_bytes(&name[..length])))
}

/// Where the file system has no attributes, only a sticky root keeps the folder's name.
pub fn set_true_name(folder: &File, name: &str) {
    let _ = fsetxattr(folder, TRUE_NAME, name.as_bytes(), XattrFlags::empty());
}

/// Fails for a folder of the daemon's that is not under its own name.
pub fn ensure_not_renamed(true_name: Option<String>, name: &str) -> io::Result<()> {
    match true_name {
        Some(true_name) if true_name != name => Err(io::Error::other(format!(
            "it is the daemon's {true_name} under another name; rename it back"
        ))),
        _ => Ok(()),
    }
}

//! What the calls of every system take and give.

/// Whether anyone has a file open for writing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writers {
    None,
    Some,
    /// The kernel will not say: the file is another user's, or on a share.
    Unknown,
}

/// How much of its privilege the process uses on files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Powers {
    None,
    /// It moves other users' files out of a sticky folder that it may write.
    Sticky,
    Full,
}

/// Who may use a file: its owner, these, and nobody else. Each has the three bits `rwx`.
#[derive(Clone, Copy, Debug)]
pub struct Grant {
    pub owner: u16,
    pub own_group: u16,
    pub other_user: Option<(u32, u16)>,
    pub other_group: Option<(u32, u16)>,
}

impl Grant {
    /// The part that a file's mode can say.
    pub fn mode(self) -> u32 {
        u32::from(self.owner << 6 | self.own_group << 3)
    }

    pub fn needs_access_list(self) -> bool {
        self.other_user.is_some() || self.other_group.is_some()
    }
}

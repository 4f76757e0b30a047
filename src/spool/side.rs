//! The two kinds of root.

/// Which of the two folders a root is.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Inbox,
    Outbox,
}

impl Side {
    pub fn name(self) -> &'static str {
        if self == Self::Inbox { "inbox" } else { "outbox" }
    }

    /// The private folder for files that are on their way to somewhere else.
    pub const fn work_folder(self) -> &'static str {
        if matches!(self, Self::Inbox) { ".retiring" } else { ".tmp" }
    }
}

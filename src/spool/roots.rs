//! The inbox and the outbox together.

use std::path::PathBuf;
use std::sync::Arc;

use super::archive::{Archive, DONE, FAILED, NewestGenerations, REPLACED};
use super::fault::Fault;
use super::root::{Root, resolve};
use super::side::Side;
use crate::config::Config;
use crate::text::shown;

/// The inbox and the outbox, both locked.
#[derive(Clone)]
pub struct Spool {
    pub inbox: Arc<Root>,
    pub outbox: Arc<Root>,
    newest: Arc<NewestGenerations>,
}

impl Spool {
    /// Makes and locks both folders, and deletes the drafts that a crash left.
    pub fn open(config: &Config) -> Result<Self, Fault> {
        let [inbox, outbox] = real_paths(config)?;
        let spool = Self {
            inbox: Root::open(Side::Inbox, &config.inbox, inbox)?,
            outbox: Root::open(Side::Outbox, &config.outbox, outbox)?,
            newest: Arc::default(),
        };
        discard_drafts(&spool.inbox);
        discard_drafts(&spool.outbox);
        Ok(spool)
    }

    /// The same spool with each root that has been removed or replaced opened anew.
    pub fn reopened(&self) -> Result<Self, Fault> {
        let (inbox, outbox) = (Root::current(&self.inbox)?, Root::current(&self.outbox)?);
        for (new, old) in [(&inbox, &self.inbox), (&outbox, &self.outbox)] {
            if !Arc::ptr_eq(new, old) {
                discard_drafts(new);
            }
        }
        Ok(Self { inbox, outbox, newest: Arc::default() })
    }

    /// The archive for refused inputs, or the one for answered inputs.
    pub fn archive(&self, is_refused: bool) -> Archive<'_> {
        Archive::new(&self.inbox, if is_refused { FAILED } else { DONE }, &self.newest)
    }

    /// The archive for results that a later one has displaced.
    pub(super) fn replaced(&self) -> Archive<'_> {
        Archive::new(&self.outbox, REPLACED, &self.newest)
    }

    /// Fails if either path no longer leads to the folder that is open.
    pub fn ensure_in_place(&self) -> Result<(), Fault> {
        self.inbox.ensure_in_place().and_then(|()| self.outbox.ensure_in_place())
    }

    /// Fails if one folder is inside the other, or a link to one cannot be trusted.
    pub fn ensure_apart(config: &Config) -> Result<(), Fault> {
        real_paths(config).map(drop)
    }
}

fn real_paths(config: &Config) -> Result<[PathBuf; 2], Fault> {
    let (inbox, outbox) =
        (resolve(Side::Inbox, &config.inbox)?, resolve(Side::Outbox, &config.outbox)?);
    let problem = match (inbox.starts_with(&outbox), outbox.starts_with(&inbox)) {
        (false, false) => return Ok([inbox, outbox]),
        (true, true) => "the inbox and the outbox are the same folder",
        (true, false) => "the inbox is inside the outbox",
        (false, true) => "the outbox is inside the inbox",
    };
    Err(Fault::new(format_args!(
        "{problem} ({}), so results and inputs would mix; choose two separate folders",
        shown(inbox.max(outbox))
    )))
}

/// They are only litter, so a failure is no reason not to start.
fn discard_drafts(root: &Root) {
    if matches!(root.dir.stat(root.side.work_folder().as_ref()), Ok(Some(_)))
        && let Ok(folder) = root.work_folder()
    {
        for name in folder.names().unwrap_or_default() {
            // The inbox's work folder also holds inputs, which are never hidden.
            if root.side == Side::Outbox || name.as_encoded_bytes().starts_with(b".") {
                let _ = folder.remove_file(&name);
            }
        }
    }
}

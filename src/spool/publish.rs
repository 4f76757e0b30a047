//! The first step of a commit: results become durable under their final names.

use std::path::PathBuf;
use std::sync::Arc;

use super::dir::is_no_folder;
use super::draft::Draft;
use super::fault::{Denied, Doing, Fault, Setback};
use super::input::Input;
use super::names::Kind;
use super::outbox::{OlderResults, Outbox};
use super::receipt::Receipt;
use super::roots::Spool;
use crate::config::Config;
use crate::failpoint;

/// An input whose results are written, but out of sight.
pub struct Solved {
    pub input: Input,
    /// The answer file or the refusal, then any reports.
    pub results: Vec<(Kind, Draft)>,
    pub older: OlderResults,
    /// The receipt that it earns by being published.
    pub receipt: Receipt,
    /// The earlier version that this one merely extends.
    pub extends: Option<Arc<Receipt>>,
}

/// An input whose results are durable. Only such an input can linger or be removed.
pub struct Published {
    pub input: Input,
    pub receipt: Receipt,
    extends: Option<Arc<Receipt>>,
}

impl Published {
    /// An input that has not changed since it earned `receipt`.
    pub fn earlier(input: Input, receipt: Receipt) -> Self {
        Self { input, receipt, extends: None }
    }

    /// The copy that this version makes needless, if it still lies in an archive.
    pub(super) fn extended_copy(&self) -> Option<&Receipt> {
        self.extends.as_deref().filter(|earlier| earlier.has_copy)
    }
}

/// Publishes a batch, which shares its syncs, and gives each one's result path, in order. No two may
/// have one result name. `is_cancelled` says that an event has shown an input to have changed.
pub fn publish(
    spool: &Spool,
    config: &Config,
    mut batch: Vec<Solved>,
    is_cancelled: impl Fn(usize) -> bool,
) -> Vec<Result<(Published, PathBuf), Setback>> {
    let drafts = batch.iter_mut().flat_map(|solved| &mut solved.results).map(|(_, draft)| draft);
    let synced = Draft::sync_together(drafts.collect(), &spool.outbox).doing("sync the result");
    let mut outbox = Outbox::new(spool, config);
    let mut put = |(index, mut solved): (usize, Solved)| -> Result<_, Setback> {
        synced.clone()?;
        solved
            .results
            .iter_mut()
            .try_for_each(|(_, draft)| draft.sync())
            .doing("sync the result")?;
        failpoint::reach("drafted");
        if is_cancelled(index) || !is_unchanged(&solved.input, spool)? {
            return Err(Setback::Changed);
        }
        let Solved { input, mut results, older, receipt, extends } = solved;
        let result = outbox.put(&input.path, &mut results, older).doing("publish the result")?;
        Ok((Published { input, receipt, extends }, result))
    };
    let published: Vec<_> = batch.into_iter().enumerate().map(&mut put).collect();
    failpoint::reach("placed");
    let synced = outbox.sync_folders().doing("sync the outbox");
    failpoint::reach("published");
    // Results in an outbox that has just been taken away are no reason to let inputs go.
    match spool.ensure_in_place().and(synced) {
        Ok(()) => published,
        Err(fault) => published.iter().map(|_| Err(fault.clone().into())).collect(),
    }
}

fn is_unchanged(input: &Input, spool: &Spool) -> Result<bool, Fault> {
    match spool.inbox.dir.descend(input.folder()).and_then(|dir| dir.stamp(input.name())) {
        Ok(stamp) => Ok(stamp == Some(input.stamp)),
        Err(error) if is_no_folder(&error) => Ok(false),
        Err(error) => Err(Fault::of(Denied::ReadingFile, &error)),
    }
}

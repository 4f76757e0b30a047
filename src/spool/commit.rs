//! Makes a batch of results durable, and only then lets their inputs leave.
//!
//! `docs/reliability.md` has the steps, and what a crash at each of them leaves.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::archive::{self, Archive, Generation};
use super::dir::{OPEN_MODE, is_no_folder};
use super::retire::{self, Destination, Exit, Retirement};
use super::shelf::{SYNC_ALL_FROM, Shelf};
use super::{Doing, Draft, Fault, Input, Kind, Spool, Stamp, draft};
use crate::config::{After, Config};
use crate::text::shown;
use crate::{failpoint, os};

/// What a worker made of an input.
pub enum Product {
    /// The answer file, then any reports.
    Answers(Vec<Draft>),
    /// The text of the refusal.
    Refusal(String),
    /// Nothing new: an earlier attempt published the result, and only the move is left.
    Published(Receipt),
}

/// Proof that an input's result is on disk.
#[derive(Clone, Debug, PartialEq)]
pub struct Receipt {
    /// The state of the input that was answered.
    pub stamp: Stamp,
    /// The answer file or the refusal, inside the outbox.
    pub result: PathBuf,
    pub is_refusal: bool,
    /// Where the refusal says that the input is.
    generation: Option<Generation>,
}

#[cfg(test)]
impl Receipt {
    pub fn for_test(stamp: Stamp) -> Self {
        Self { stamp, result: PathBuf::new(), is_refusal: false, generation: None }
    }
}

/// How a commit ended for one input.
#[derive(Debug)]
pub enum Fate {
    /// Its result is durable, and it has left the inbox.
    Retired(Receipt),
    /// Its result is durable, and it stays by choice.
    Kept(Receipt),
    /// Its result is durable, but it could not be moved.
    Unmoved(Receipt, Fault),
    /// It changed, vanished or got a writer after it was read.
    Changed,
    /// It changed as it was leaving, and is back in the inbox at this path.
    Returned(PathBuf),
    Failed(Fault),
}

/// An input on its way through a commit.
pub struct Delivery {
    input: Input,
    /// Set when an event says that the input was written to after the job began.
    is_void: Arc<AtomicBool>,
    refusal: Option<String>,
    drafts: Vec<Draft>,
    generation: Option<Generation>,
    receipt: Option<Receipt>,
    fate: Option<Fate>,
}

impl Delivery {
    pub fn new(input: Input, product: Product, is_void: Arc<AtomicBool>) -> Self {
        let (drafts, refusal, receipt) = match product {
            Product::Answers(drafts) => (drafts, None, None),
            Product::Refusal(text) => (Vec::new(), Some(text), None),
            Product::Published(receipt) => (Vec::new(), None, Some(receipt)),
        };
        Self { input, is_void, refusal, drafts, generation: None, receipt, fate: None }
    }

    pub fn into_fate(self) -> Fate {
        self.fate.unwrap_or(Fate::Changed)
    }

    fn is_unpublished(&self) -> bool {
        self.fate.is_none() && self.receipt.is_none()
    }

    fn fail_if(&mut self, step: Result<(), Fault>) {
        self.fate = self.fate.take().or(step.err().map(Fate::Failed));
    }
}

/// The first half of a commit, and the one writer of the outbox's results.
pub struct Publisher {
    failed: Archive,
    replaced: Archive,
}

impl Publisher {
    pub fn new() -> Self {
        Self { failed: Archive::new(archive::FAILED), replaced: Archive::new(archive::REPLACED) }
    }

    /// Makes the results durable under their final names. No two may share a name.
    pub fn publish(&mut self, spool: &Spool, config: &Config, batch: &mut [&mut Delivery]) {
        let published = self.try_publish(spool, config, batch);
        batch.iter_mut().for_each(|delivery| delivery.fail_if(published.clone()));
        self.replaced.close();
    }

    fn try_publish(
        &mut self,
        spool: &Spool,
        config: &Config,
        batch: &mut [&mut Delivery],
    ) -> Result<(), Fault> {
        spool.ensure_in_place()?;
        for delivery in batch.iter_mut() {
            let written = self.write_refusal(spool, config, delivery);
            delivery.fail_if(written.doing("write the refusal"));
        }
        sync_drafts(spool, config, batch).doing("sync the result")?;
        failpoint::reach("drafted");

        let mut shelf = Shelf {
            outbox: &spool.outbox,
            config,
            drafts: draft::folder(&spool.outbox).doing("write the result")?,
            replaced: &mut self.replaced,
            touched: Default::default(),
        };
        for neighbours in by_folder(batch) {
            drop_changed(spool, neighbours);
            let Some(first) = neighbours.iter().find(|delivery| delivery.is_unpublished()) else {
                continue;
            };
            let folder = first.input.folder().to_owned();
            let dir =
                spool.outbox.dir.ensure_path(&folder, OPEN_MODE).doing("make the result's folder");
            if dir.is_ok() {
                shelf.touch(&folder);
            }
            for delivery in neighbours.iter_mut().filter(|delivery| delivery.is_unpublished()) {
                let published = dir.clone().and_then(|dir| {
                    shelf
                        .put(&dir, &delivery.input, &mut delivery.drafts)
                        .doing("publish the result")
                });
                delivery.fail_if(published);
            }
        }
        shelf.sync_folders().doing("sync the outbox")
    }

    /// The refusal says where its input goes, so it is written here, where that is decided.
    fn write_refusal(
        &mut self,
        spool: &Spool,
        config: &Config,
        delivery: &mut Delivery,
    ) -> io::Result<()> {
        let Some(refusal) = &delivery.refusal else { return Ok(()) };
        let path = &delivery.input.path;
        let whereabouts = if config.inputs.after == After::Keep {
            format!("The input stays in the inbox, at {}", shown(path))
        } else {
            let generation = self.failed.find_room(&spool.inbox.dir, path)?;
            delivery.generation = Some(generation);
            format!(
                "The input was moved to {} in the inbox",
                shown(self.failed.location(generation, path))
            )
        };
        let mut draft = Draft::new(Kind::Refusal, &spool.outbox, config);
        draft.write_all(format!("{refusal}\n{whereabouts}\n").as_bytes())?;
        delivery.drafts.push(draft);
        Ok(())
    }
}

/// The second half of a commit, and the only mover of inputs.
pub struct Retirer {
    done: Archive,
    failed: Archive,
}

impl Retirer {
    pub fn new() -> Self {
        Self { done: Archive::new(archive::DONE), failed: Archive::new(archive::FAILED) }
    }

    /// Puts back the inputs that a crash or a fault left on their way out.
    pub fn recover(&mut self, spool: &Spool, config: &Config) -> Result<(), Fault> {
        retire::recover(&spool.inbox, config).doing("put back the inputs in .retiring")
    }

    /// Decides the fate of deliveries that have been through [`Publisher::publish`].
    pub fn retire(&mut self, spool: &Spool, config: &Config, batch: &mut [&mut Delivery]) {
        failpoint::reach("published");
        // Results in an outbox that has just been taken away are no reason to let inputs go.
        let in_place = spool.ensure_in_place();
        batch.iter_mut().for_each(|delivery| delivery.fail_if(in_place.clone()));
        by_folder(batch).for_each(|neighbours| self.retire_folder(spool, config, neighbours));
        self.done.close();
        self.failed.close();
    }

    fn retire_folder(&mut self, spool: &Spool, config: &Config, neighbours: &mut [&mut Delivery]) {
        const ACTION: &str = "move the input out of the inbox";
        let mut exit = None;
        for delivery in neighbours.iter_mut().filter(|delivery| delivery.fate.is_none()) {
            let input = &delivery.input;
            let receipt = delivery.receipt.take().unwrap_or_else(|| {
                let is_refusal = delivery.refusal.is_some();
                let kind = if is_refusal { Kind::Refusal } else { Kind::Answers };
                let result = input.folder().join(kind.name(input.name(), config));
                Receipt { stamp: input.stamp, result, is_refusal, generation: delivery.generation }
            });
            let destination = match config.inputs.after {
                After::Keep => {
                    delivery.fate = Some(Fate::Kept(receipt));
                    continue;
                }
                _ if receipt.is_refusal => {
                    Destination::Archive(&mut self.failed, receipt.generation)
                }
                After::Archive => Destination::Archive(&mut self.done, None),
                After::Delete => Destination::Deleted,
            };
            let exit =
                exit.get_or_insert_with(|| Exit::open(&spool.inbox, input.folder()).doing(ACTION));
            delivery.fate =
                Some(match exit.as_ref().map(|exit| exit.retire(input, destination, config)) {
                    Ok(Retirement::Done) => Fate::Retired(receipt),
                    Ok(Retirement::Changed) => Fate::Changed,
                    Ok(Retirement::Returned(path)) => Fate::Returned(path),
                    Ok(Retirement::Failed(stamp, error)) => {
                        Fate::Unmoved(Receipt { stamp, ..receipt }, Fault::during(ACTION, &error))
                    }
                    Err(fault) => Fate::Unmoved(receipt, fault.clone()),
                });
        }
    }
}

fn by_folder<'a, 'b>(
    batch: &'a mut [&'b mut Delivery],
) -> impl Iterator<Item = &'a mut [&'b mut Delivery]> {
    batch.sort_by(|a, b| a.input.folder().as_os_str().cmp(b.input.folder().as_os_str()));
    batch.chunk_by_mut(|a, b| a.input.folder().as_os_str() == b.input.folder().as_os_str())
}

fn sync_drafts(spool: &Spool, config: &Config, batch: &mut [&mut Delivery]) -> io::Result<()> {
    let drafts: usize = batch.iter().map(|delivery| delivery.drafts.len()).sum();
    if config.results.sync && spool.outbox.abilities.sync_all && drafts >= SYNC_ALL_FROM {
        return os::sync_all(spool.outbox.dir.handle());
    }
    for delivery in batch {
        let synced = delivery.drafts.iter_mut().try_for_each(Draft::sync);
        delivery.fail_if(synced.doing("sync the result"));
    }
    Ok(())
}

/// Ends the deliveries, all of one folder, whose input is no longer what was read.
fn drop_changed(spool: &Spool, neighbours: &mut [&mut Delivery]) {
    let folder = neighbours.first().map_or(Path::new(""), |delivery| delivery.input.folder());
    let dir = spool.inbox.dir.descend(folder);
    for delivery in neighbours.iter_mut().filter(|delivery| delivery.fate.is_none()) {
        let stamp = dir.as_ref().map(|dir| delivery.input.unwritten_stamp(dir));
        delivery.fate = match &stamp {
            Ok(Ok(stamp))
                if *stamp == Some(delivery.input.stamp)
                    && !delivery.is_void.load(Ordering::Relaxed) =>
            {
                None
            }
            Ok(Err(error)) | &Err(error) if !is_no_folder(error) => {
                Some(Fate::Failed(Fault::during("read the input", error)))
            }
            _ => Some(Fate::Changed),
        };
    }
}

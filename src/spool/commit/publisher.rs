//! Makes results durable under their final names.

use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::Ordering;

use super::{Delivery, Fate, by_folder};
use crate::config::{After, Config};
use crate::spool::archive::{self, Archive};
use crate::spool::dir::{OPEN_MODE, is_no_folder};
use crate::spool::shelf::{SYNC_ALL_FROM, Shelf};
use crate::spool::{Doing, Draft, Fault, Kind, Spool, draft};
use crate::text::shown;
use crate::{failpoint, os};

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

//! Lets the inputs leave whose results are durable.

use super::{Delivery, Fate, Receipt, by_folder};
use crate::config::{After, Config};
use crate::failpoint;
use crate::spool::archive::{self, Archive};
use crate::spool::retire::{self, Destination, Exit, Retirement};
use crate::spool::{Doing, Fault, Kind, Spool};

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

    /// Decides the fate of deliveries that have been through [`super::Publisher::publish`].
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

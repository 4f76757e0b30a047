//! The two threads that commit: one publishes results, and the next retires their inputs.
//!
//! The first takes whatever is waiting as one batch, so a lone file is committed at once and a
//! burst shares its syncs, with no timer.

use std::io;
use std::sync::Arc;

use crossbeam_channel::{Sender, bounded};

use super::scheduler::{Outcome, Wait};
use super::worker::{Attempt, Finished};
use super::{Context, spawn};
use crate::spool::{Delivery, Fate, Fault, Publisher, Retirer};

/// The most files in a batch: few enough that both threads and the workers have one to work on.
const LARGEST_BATCH: usize = 512;

/// A file that a worker has solved.
pub struct Solved {
    pub context: Arc<Context>,
    pub delivery: Delivery,
    pub attempt: Attempt,
}

enum Retiring {
    Batch(Vec<Solved>),
    Recover(Arc<Context>),
}

#[derive(Clone)]
pub struct Committer {
    pub queue: Sender<Box<Solved>>,
    retiring: Sender<Retiring>,
}

impl Committer {
    /// Starts the threads, once what a crash left half moved is back in the inbox. Their sends fail
    /// only while the process is ending.
    pub fn start(
        context: &Context,
        capacity: usize,
        to_loop: Sender<Finished>,
    ) -> io::Result<Self> {
        let ((queue, solved), (retiring, published)) =
            (bounded::<Box<Solved>>(capacity), bounded(capacity + 1));
        let (mut publisher, to_retirer) = (Publisher::new(), retiring.clone());
        spawn("publisher", move || {
            while let Ok(first) = solved.recv() {
                let waiting = std::iter::once(first).chain(solved.try_iter());
                let mut batch: Vec<Solved> =
                    waiting.take(LARGEST_BATCH).map(|solved| *solved).collect();
                by_context(&mut batch, |context, alike| {
                    publisher.publish(&context.spool, &context.config, alike)
                });
                let _ = to_retirer.send(Retiring::Batch(batch));
            }
        })?;
        let (mut retirer, mut last_fault) = (Retirer::new(), None);
        recover(&mut retirer, context, &mut last_fault);
        spawn("retirer", move || {
            for work in published {
                match work {
                    Retiring::Recover(context) => recover(&mut retirer, &context, &mut last_fault),
                    Retiring::Batch(mut batch) => {
                        by_context(&mut batch, |context, alike| {
                            retirer.retire(&context.spool, &context.config, alike)
                        });
                        let finished: Vec<_> = batch.into_iter().map(finish).collect();
                        finished.into_iter().for_each(|finished| drop(to_loop.send(finished)));
                    }
                }
            }
        })?;
        Ok(Self { queue, retiring })
    }

    /// Asks for another recovery: a fault can strand an input, and a new inbox can bring some.
    pub fn recover(&self, context: &Arc<Context>) {
        let _ = self.retiring.try_send(Retiring::Recover(context.clone()));
    }
}

/// A batch spans two contexts when a reload has come in between.
fn by_context(batch: &mut [Solved], mut step: impl FnMut(&Context, &mut [&mut Delivery])) {
    for alike in batch.chunk_by_mut(|a, b| Arc::ptr_eq(&a.context, &b.context)) {
        let context = alike[0].context.clone();
        step(
            &context,
            &mut alike.iter_mut().map(|solved| &mut solved.delivery).collect::<Vec<_>>(),
        );
    }
}

fn recover(retirer: &mut Retirer, context: &Context, last_fault: &mut Option<Fault>) {
    let fault = retirer.recover(&context.spool, &context.config).err();
    if let Some(fault) = fault.as_ref().filter(|_| fault != *last_fault) {
        tracing::error!("{fault}");
    }
    *last_fault = fault;
}

fn finish(Solved { delivery, attempt, .. }: Solved) -> Finished {
    let (outcome, receipt) = match delivery.into_fate() {
        Fate::Retired(receipt) => (Outcome::Gone, Some(receipt)),
        Fate::Kept(receipt) => (Outcome::Waits(Wait::Kept, Some(receipt.stamp)), Some(receipt)),
        Fate::Unmoved(receipt, fault) => (Outcome::Unmoved(receipt.clone(), fault), Some(receipt)),
        Fate::Changed => (Outcome::Changed(None), None),
        Fate::Returned(path) => (Outcome::Returned(path), None),
        Fate::Failed(fault) => (Outcome::Waits(Wait::Fault(fault), None), None),
    };
    Finished { attempt, outcome, receipt }
}

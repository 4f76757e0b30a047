//! The thread that commits. It takes whatever is waiting as one batch, so a lone file is committed
//! at once and a burst shares its syncs, with no timer.

use std::io;
use std::sync::Arc;

use crossbeam_channel::{Sender, bounded};

use super::scheduler::{Outcome, Wait};
use super::worker::{Attempt, Finished};
use super::{Context, spawn};
use crate::spool::{Committer, Delivery, Fate, Fault};

type Solved = Box<(Arc<Context>, Delivery, Attempt)>;

pub enum Work {
    Commit(Solved),
    /// Put back what a fault, or a crash in a folder that has since been swapped in, left half moved.
    Recover(Arc<Context>),
}

pub fn start(capacity: usize, to_loop: Sender<Finished>) -> io::Result<Sender<Work>> {
    let (sender, queue) = bounded(capacity);
    let mut committer = Committer::new();
    let mut last_fault: Option<Fault> = None;
    spawn("committer", move || {
        while let Ok(first) = queue.recv() {
            let mut batch = Vec::new();
            for work in std::iter::once(first).chain(queue.try_iter()) {
                match work {
                    Work::Commit(solved) => batch.push(solved),
                    Work::Recover(context) => recover(&context, &mut last_fault),
                }
            }
            for alike in batch.chunk_by_mut(|a, b| Arc::ptr_eq(&a.0, &b.0)) {
                let context = alike[0].0.clone();
                let mut deliveries: Vec<_> = alike.iter_mut().map(|solved| &mut solved.1).collect();
                committer.commit(&context.spool, &context.config, &mut deliveries);
            }
            let finished: Vec<_> =
                batch.into_iter().map(|solved| finish(solved.1, solved.2)).collect();
            // Sending fails only while the process is ending.
            let _ =
                finished.into_iter().try_for_each(|finished| to_loop.send(finished).map_err(drop));
        }
    })?;
    Ok(sender)
}

fn recover(context: &Context, last_fault: &mut Option<Fault>) {
    let fault = Committer::recover(&context.spool, &context.config).err();
    if let Some(fault) = fault.as_ref().filter(|_| fault != *last_fault) {
        tracing::error!("{fault}");
    }
    *last_fault = fault;
}

fn finish(delivery: Delivery, attempt: Attempt) -> Finished {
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

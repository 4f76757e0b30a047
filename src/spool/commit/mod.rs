//! Makes a batch of results durable, and only then lets their inputs leave.
//!
//! `docs/reliability.md` has the steps, and what a crash at each of them leaves.

mod publisher;
mod retirer;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::spool::archive::Generation;
use crate::spool::{Draft, Fault, Input, Stamp};

pub use publisher::Publisher;
pub use retirer::Retirer;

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

fn by_folder<'a, 'b>(
    batch: &'a mut [&'b mut Delivery],
) -> impl Iterator<Item = &'a mut [&'b mut Delivery]> {
    batch.sort_by(|a, b| a.input.folder().as_os_str().cmp(b.input.folder().as_os_str()));
    batch.chunk_by_mut(|a, b| a.input.folder().as_os_str() == b.input.folder().as_os_str())
}

//! One walk through a folder and all below it, in steps so short that nothing else has to wait.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;
use std::{mem, vec};

use super::messages::Scan;
use crate::daemon::context::Context;
use crate::spool::{Findings, Observer, Sighting, Walk};

/// The entries in one step. The scanner takes a few milliseconds for them, and so does the event loop.
const STEP: usize = 1000;
/// Opening a folder costs about as much as looking at this many files.
const FOLDER_COST: usize = 10;

/// The order in which the inputs of one folder are told.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    /// They are held until the whole folder has been listed.
    OfArrival,
    AsListed,
}

pub struct Pass {
    walk: Walk,
    order: Order,
    held: Vec<Sighting>,
    untold: vec::IntoIter<Sighting>,
    /// When the listing of the held or untold inputs began, and under which settings.
    began: (Instant, Arc<Context>),
}

impl Pass {
    pub fn new(folder: &Path, order: Order, context: &Arc<Context>) -> Self {
        let (held, untold) = Default::default();
        let began = (Instant::now(), context.clone());
        Self { walk: Walk::new(folder), order, held, untold, began }
    }

    pub fn is_done(&self) -> bool {
        self.walk.is_done() && self.untold.len() == 0
    }

    pub fn into_findings(self) -> Findings {
        self.walk.findings
    }

    /// A folder's inputs are told before the next folder is touched, since that may hang.
    pub fn step(
        &mut self,
        context: &Arc<Context>,
        observer: &mut impl Observer,
        tell: impl Fn(Scan),
    ) {
        let mut spent = 0;
        while spent < STEP && !self.is_done() {
            spent += if self.untold.len() > 0 {
                STEP
            } else {
                FOLDER_COST + self.list(STEP - spent, context, observer)
            };
            let inputs: Vec<_> = self.untold.by_ref().take(STEP).collect();
            if !inputs.is_empty() {
                let (started, context) = self.began.clone();
                tell(Scan::Part { started, inputs, context });
            }
        }
    }

    /// Lists up to `most` entries of one folder, and says how many there were.
    fn list(&mut self, most: usize, context: &Arc<Context>, observer: &mut impl Observer) -> usize {
        if self.held.is_empty() {
            self.began = (Instant::now(), context.clone());
        }
        let Context { spool, config, .. } = &**context;
        let (taken, inputs) = self.walk.step(&spool.inbox, config, most, observer);
        self.held.extend(inputs);
        if self.order == Order::AsListed || !self.walk.is_inside_a_folder() {
            self.held.sort_unstable_by_key(|input| input.arrived);
            self.untold = mem::take(&mut self.held).into_iter();
        }
        taken
    }
}

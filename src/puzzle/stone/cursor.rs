//! Checks each number of a tree's records, and enters it in the tree.
//!
//! The length of a record cannot be predicted, so a loop over its children would cost more in
//! wrong guesses than in work. Instead every number takes the same steps, whatever its role: it
//! names a slot of the tree, which must exist and be empty, and fills it.
//!
//! ```text
//! number  role   slot                is filled with
//! 5       label  node 5's waiting    0, so it stays empty
//! 2       count  node 5's waiting    3, which is one more than its children
//! 8       child  node 8's parent     5
//! 9       child  node 9's parent     5
//! ```

use std::hint::select_unpredictable as choose;

use super::tree::Tree;
use crate::text::{Number, Numbers};

/// A label and a count for each node, and a link to each but the root.
pub const NUMBERS_PER_NODE: usize = 3;

/// A place among the records of one tree.
#[derive(Clone, Copy, Default)]
pub struct Cursor {
    /// The records that are complete.
    pub done: u32,
    /// The node of this record, or of the last if a label comes next.
    pub label: u32,
    /// Its number of children, and how many of them are still to come.
    pub count: u32,
    pub missing: u32,
    pub is_at_count: bool,
}

impl Cursor {
    #[inline(always)]
    pub fn is_at_label(&self) -> bool {
        !self.is_at_count & (self.missing == 0)
    }

    /// As [`Self::take_run`], for more numbers than the cache has room for the nodes of.
    pub fn take_many(&mut self, numbers: &[Number], tree: &mut Tree, heeds_lines: bool) -> usize {
        let mut taken = 0;
        for batch in numbers.chunks(Numbers::BATCH) {
            let run = self.take_run(batch, tree, heeds_lines);
            taken += run;
            if run < batch.len() {
                break;
            }
        }
        taken
    }

    /// Takes numbers up to the tree's end, and returns how many. It stops before one that breaks a
    /// rule, and with `heeds_lines` before one that disagrees with its line.
    pub fn take_run(&mut self, numbers: &[Number], tree: &mut Tree, heeds_lines: bool) -> usize {
        tree.warm(numbers, Number::value);
        let (mut cursor, size) = (*self, tree.size() as u32);
        let mut taken = 0;
        let slots = tree.slots();
        for &number in numbers {
            let disagrees = heeds_lines & (number.starts_line() != cursor.is_at_label());
            if cursor.done == size || disagrees || !cursor.take(number.value(), slots, size) {
                break;
            }
            taken += 1;
        }
        *self = cursor;
        taken
    }

    #[inline(always)]
    fn take(&mut self, value: u32, slots: &mut [u32], size: u32) -> bool {
        let (is_label, is_count) = (self.is_at_label(), self.is_at_count);
        let is_child = self.missing != 0;
        // A label only looks at the slot that its count then fills.
        let node = choose(is_count, self.label, value);
        let entry = choose(is_count, Tree::described(value), choose(is_child, self.label, 0));
        let Some(slot) = slots.get_mut(Tree::slot(node, is_child)).filter(|slot| **slot == 0)
        else {
            return false;
        };
        // No node is its own child, or has as many children as there are nodes.
        if choose(is_count, size, self.label) == choose(is_count, value.min(size), value) {
            return false;
        }
        *slot = entry;
        self.label = choose(is_label, value, self.label);
        self.missing = choose(is_count, value, self.missing - u32::from(is_child));
        self.count = choose(is_count, value, self.count);
        self.is_at_count = is_label;
        self.done += u32::from(self.is_at_label());
        true
    }
}

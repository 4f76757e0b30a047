//! Checks each number of a tree's records, and enters it in the tree.

use super::tree::Tree;
use crate::text::Number;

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
        !self.is_at_count && self.missing == 0
    }

    /// Takes numbers until `is_through`, and returns how many. It stops before one that breaks a
    /// rule, and with `heeds_lines` before one that disagrees with its line.
    #[inline(always)]
    pub fn take_until(
        &mut self,
        numbers: &[Number],
        tree: &mut Tree,
        heeds_lines: bool,
        is_through: impl Fn(&Self) -> bool,
    ) -> usize {
        let stops_before = |number: &Number| {
            let disagrees = heeds_lines && number.starts_line() != self.is_at_label();
            is_through(self) || disagrees || !self.take(number.value(), tree)
        };
        numbers.iter().position(stops_before).unwrap_or(numbers.len())
    }

    /// False if `value` cannot stand here.
    #[inline(always)]
    pub fn take(&mut self, value: u32, tree: &mut Tree) -> bool {
        if self.is_at_label() && tree.lacks_record(value) {
            (self.label, self.is_at_count) = (value, true);
        } else if self.is_at_count && tree.describe(self.label, value) {
            (self.count, self.missing, self.is_at_count) = (value, value, false);
        } else if self.missing > 0 && tree.link(value, self.label) {
            self.missing -= 1;
        } else {
            return false;
        }
        self.done += u32::from(self.is_at_label());
        true
    }
}

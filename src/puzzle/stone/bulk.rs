//! Enters many records at a time, and leaves whatever it cannot take to the [`Cursor`].
//!
//! The length of a record cannot be predicted, so a loop over its children would cost more in
//! wrong guesses than in work. Instead each record adds a fixed number of links to a list, and the
//! next one overwrites those that were too many. A second loop enters the list. With room for four:
//!
//! ```text
//! numbers    5 2 8 9 ⏎ 6 0 ⏎ 7 1 3 ⏎ 8 0 ⏎ 9 …
//!            children        parents
//! after 5    8 9|6 0         5 5|5 5
//! after 6    8 9|7 1 3 8     5 5|6 6 6 6
//! after 7    8 9 3|8 0 9     5 5 7|7 7 7
//! ```

use bytemuck::Zeroable;

use super::cursor::Cursor;
use super::tree::Tree;
use crate::text::{Number, Numbers};

/// Few records have more children than this.
const FEW: usize = 8;

/// The links of one batch of numbers.
pub struct Bulk {
    children: [Number; Numbers::BATCH],
    parents: [u32; Numbers::BATCH],
}

impl Bulk {
    pub fn new() -> Self {
        Self { children: [Number::zeroed(); _], parents: [0; _] }
    }

    /// Does what [`Cursor::take_until`] would, up to the tree's end.
    pub fn take(
        &mut self,
        numbers: &[Number],
        cursor: &mut Cursor,
        tree: &mut Tree,
        heeds_lines: bool,
    ) -> usize {
        let (size, mut taken) = (tree.size() as u32, 0);
        for batch in numbers.chunks(Numbers::BATCH) {
            let mut run = cursor.take_until(batch, tree, heeds_lines, Cursor::is_at_label);
            run += match (cursor.is_at_label(), heeds_lines) {
                (false, _) => 0,
                (true, true) => self.take_records::<true>(&batch[run..], cursor, tree),
                (true, false) => self.take_records::<false>(&batch[run..], cursor, tree),
            };
            run += cursor.take_until(&batch[run..], tree, heeds_lines, |at| at.done == size);
            taken += run;
            if run < batch.len() {
                break;
            }
        }
        taken
    }

    /// Takes whole records, and returns their length. If any has a wrong child, it takes none.
    #[inline(never)]
    fn take_records<const HEEDS_LINES: bool>(
        &mut self,
        numbers: &[Number],
        cursor: &mut Cursor,
        tree: &mut Tree,
    ) -> usize {
        let value = |number: Number, starts_line: bool| {
            if HEEDS_LINES { number.value_if_starts_line_is(starts_line) } else { number.value() }
        };
        let (mut after, mut rest, mut links) = (*cursor, numbers, 0);
        // A complete tree lacks no record, so this stops at its end too.
        while let Some(&[label, count, ref few @ ..]) = rest.first_chunk::<{ 2 + FEW }>() {
            let (label, count) = (value(label, true), value(count, false));
            let Some((children, next)) = rest[2..].split_at_checked(count as usize) else { break };
            if !tree.describe(label, count) {
                break;
            }
            if children.len() <= FEW {
                self.list(links, few, label);
            } else {
                self.list(links, children, label);
            }
            (rest, links) = (next, links + children.len());
            after = Cursor { done: after.done + 1, label, count, ..after };
        }
        let children = self.children[..links].iter().map(|&child| value(child, false));
        let is_wrong = |(child, &parent): (u32, &u32)| !tree.link(child, parent);
        let Some(linked) = children.clone().zip(&self.parents).position(is_wrong) else {
            *cursor = after;
            return numbers.len() - rest.len();
        };
        children.take(linked).for_each(|child| tree.unlink(child));
        let mut start = 0;
        for _ in cursor.done..after.done {
            tree.forget_record(numbers[start].value());
            start += 2 + numbers[start + 1].value() as usize;
        }
        0
    }

    #[inline(always)]
    fn list(&mut self, start: usize, children: &[Number], parent: u32) {
        let places = start..start + children.len();
        self.children[places.clone()].copy_from_slice(children);
        self.parents[places].fill(parent);
    }
}

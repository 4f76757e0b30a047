//! Finds where a mistake began.
//!
//! One missing child shifts every later number, and the reader trips somewhere below. So the
//! first record that disagrees with its line is kept as a suspect. That alone refuses nothing, as
//! records may wrap or share a line. But if a refusal follows soon, it is blamed on the suspect.

use crate::puzzle::read::{Number, Numbers};
use crate::puzzle::{Error, Refusal};
use crate::text::counted;

/// A shifted record breaks a rule within this many more, so a later refusal has another cause.
const REACH: u64 = 4;

/// Follows the records for as long as each has had a line of its own.
pub struct Layout {
    is_line_by_line: bool,
    /// The label and child count of the record being read, or else of the last.
    record: (u32, u32),
    /// The records so far, in all trees.
    records: u64,
    /// The first disagreement, and `records` at that time.
    suspect: Option<(Refusal, u64)>,
}

impl Layout {
    pub fn new(is_line_by_line: bool) -> Self {
        Self { is_line_by_line, record: (0, 0), records: 0, suspect: None }
    }

    /// Sees the number that follows tree `case`.
    #[inline(always)]
    pub fn see_tree_end(&mut self, next: Number, numbers: &mut Numbers, case: u32) {
        if !next.starts_line() && self.is_line_by_line {
            self.too_many_children(numbers, case);
        }
    }

    /// Sees the label that follows `done` of the tree's `size` records.
    #[inline(always)]
    pub fn see_label(
        &mut self,
        label: Number,
        numbers: &mut Numbers,
        case: u32,
        done: u32,
        size: u32,
    ) {
        self.records += 1;
        if !label.starts_line() && self.is_line_by_line {
            match done {
                0 => self.size_not_alone(numbers, case, size),
                _ => self.too_many_children(numbers, case),
            }
        }
    }

    #[inline(always)]
    pub fn see_count(
        &mut self,
        label: u32,
        count: Number,
        numbers: &mut Numbers,
        case: u32,
        done: u32,
        size: u32,
    ) {
        self.record = (label, count.value());
        if count.starts_line() && self.is_line_by_line {
            self.label_alone(numbers, case, done, size);
        }
    }

    /// Sees the child that follows `listed` others.
    #[inline(always)]
    pub fn see_child(&mut self, child: Number, numbers: &mut Numbers, case: u32, listed: u32) {
        if child.starts_line() && self.is_line_by_line {
            let refusal = self.wrong_child_count(listed as usize).at(numbers.previous_line());
            self.suspect(refusal, case);
        }
    }

    /// The error to report: the suspect's if it is recent, and otherwise `error` itself.
    pub fn blame(&mut self, error: Error) -> Error {
        match (error, self.suspect.take()) {
            (Error::Refused(later), Some((suspect, then))) if self.records - then <= REACH => {
                suspect.cut_short_if(later.cut_short).into()
            }
            (error, _) => error,
        }
    }

    #[cold]
    fn too_many_children(&mut self, numbers: &mut Numbers, case: u32) {
        let (spot, extra) = numbers.last_line();
        self.suspect(self.wrong_child_count(self.record.1 as usize + extra).at(spot), case);
    }

    #[cold]
    fn wrong_child_count(&self, listed: usize) -> Refusal {
        let (label, count) = self.record;
        let verb = if listed == 1 { "is" } else { "are" };
        let cause =
            format!("node {label} has {}, but {listed} {verb} listed", counted(count, "child"));
        Refusal::new(cause, "a record is a label, the number of its children, then each child")
    }

    #[cold]
    fn size_not_alone(&mut self, numbers: &mut Numbers, case: u32, size: u32) {
        let refusal = match case {
            1 if size == 1 => Refusal::new(
                "a record stands where the number of nodes should be",
                "the number of trees must come first, then the number of nodes, each on its own line",
            ),
            _ => Refusal::new(
                format!("the number of nodes of tree {case} should stand alone here"),
                "add it, or correct the number of nodes of the tree before",
            ),
        };
        let (spot, numbers_after) = numbers.last_line();
        // A whole tree on one line is a layout and not a mistake.
        self.is_line_by_line = false;
        if size == 1 || numbers_after < size as usize {
            self.suspect(refusal.at(spot), case);
        }
    }

    #[cold]
    fn label_alone(&mut self, numbers: &mut Numbers, case: u32, done: u32, size: u32) {
        let cause = format!("node {} has no number of children on its line", self.record.0);
        let help = format!(
            "a leaf is written `label 0`; if this line starts the next tree, then tree {case} has \
             only {done} of its {size} nodes"
        );
        self.suspect(Refusal::new(cause, help).at(numbers.previous_line()), case);
    }

    #[cold]
    fn suspect(&mut self, refusal: Refusal, case: u32) {
        self.is_line_by_line = false;
        self.suspect = Some((Refusal { case: Some(case.into()), ..refusal }, self.records));
    }
}

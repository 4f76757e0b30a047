//! Reads trees from their records, `label count child…`. Line ends mean nothing here, as for the
//! judge; `layout` uses them to find where a mistake began.

use std::io;

use super::layout::Layout;
use super::mistakes::Mistake;
use super::tree::Tree;
use crate::puzzle::answer::Answers;
use crate::puzzle::read::{Lead, Number, Numbers, Reader};
use crate::puzzle::{Answer, Error, Options, Plan};

/// Up to this many nodes are made room for on the file's word alone.
const TRUSTED_SIZE: u32 = 1 << 14;

pub fn solve(
    reader: &mut Reader,
    lead: Option<Lead>,
    options: &Options,
    answers: &mut Answers,
) -> Result<(), Error> {
    reader.next_data()?;
    let mut file = TreeFile {
        numbers: Numbers::new(reader),
        tree: Tree::default(),
        layout: Layout::new(lead.is_some()),
        max_nodes: options.max_nodes.min(Options::MOST_NODES),
    };
    let trees = lead.as_ref().map_or_else(|| file.numbers.next().value(), Lead::number);
    if !(1..Number::TOO_LARGE).contains(&trees) {
        let spot = lead.map(|lead| lead.spot);
        return Err(file.refuse(Mistake::TreeCount { trees, spot }, 0));
    }
    for case in 1..=trees {
        let size = file.numbers.next();
        if size.value() == Number::END {
            return Err(
                file.refuse(Mistake::TooFewTrees { declared: trees, found: case - 1 }, case)
            );
        }
        let need = file.read_tree(size, case).map_err(|mistake| file.refuse(mistake, case))?;
        answers.push(Answer::new(need), file.tree.size(), || Plan::Stones(file.tree.plan()))?;
    }
    let extra = file.numbers.next();
    file.layout.see_tree_end(extra, &mut file.numbers, trees);
    match file.numbers.take_failure() {
        Some(failure) => Err(failure),
        None if extra.value() == Number::END => Ok(()),
        None => Err(file.refuse(Mistake::LeftOver { declared: trees }, 0)),
    }
}

struct TreeFile<'r, 'a> {
    numbers: Numbers<'r, 'a>,
    tree: Tree,
    layout: Layout,
    max_nodes: u32,
}

impl TreeFile<'_, '_> {
    /// Reads the records of a tree whose size has just been read, and returns its need.
    #[inline(never)]
    fn read_tree(&mut self, size: Number, case: u32) -> Result<u32, Mistake> {
        self.layout.see_tree_end(size, &mut self.numbers, case - 1);
        let size = size.value();
        self.make_room(size)?;
        let Self { numbers, tree, layout, .. } = self;
        let mut links = 0;
        for done in 0..size {
            let label = numbers.next();
            layout.see_label(label, numbers, case, done, size);
            let label = label.value();
            if !tree.is_new(label) {
                return Err(Mistake::Label { label, done });
            }
            let count = numbers.next();
            layout.see_count(label, count, numbers, case, done, size);
            let count = count.value();
            if count >= size {
                return Err(Mistake::ChildCount { label, count, done });
            }
            tree.describe(label, count);
            for listed in 0..count {
                let child = numbers.next();
                layout.see_child(child, numbers, case, listed);
                if !tree.link(label, child.value()) {
                    return Err(Mistake::Child { label, count, listed, child: child.value() });
                }
            }
            links += count;
        }
        if links + 1 < size
            && let Some(label) = tree.orphan()
        {
            return Err(Mistake::Orphan { label });
        }
        tree.solve().map_err(|label| Mistake::Cycle { label })
    }

    fn make_room(&mut self, size: u32) -> Result<(), Mistake> {
        if !(1..=self.max_nodes).contains(&size) {
            return Err(Mistake::Size { size, limit: self.max_nodes });
        }
        if size > TRUSTED_SIZE
            && !self.numbers.has_bytes(size as usize).map_err(Mistake::Failure)?
        {
            return Err(Mistake::Unjustified { size });
        }
        self.tree
            .reset(size as usize)
            .map_err(|error| Mistake::Failure(io::Error::from(error).into()))
    }

    /// The error for a mistake in tree `case`, or outside any tree if that is 0.
    #[cold]
    fn refuse(&mut self, mistake: Mistake, case: u32) -> Error {
        let error = match self.numbers.take_failure() {
            Some(failure) => failure,
            None => mistake.explain(&mut self.numbers, &self.tree, case),
        };
        self.layout.blame(error)
    }
}

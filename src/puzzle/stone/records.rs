//! Reads trees from their records, `label count child…`. Line ends mean nothing here, as for the
//! judge; `layout` uses them to find where a mistake began.

use super::cursor::Cursor;
use super::layout::Layout;
use super::memory::TreeMemory;
use super::mistakes::Mistake;
use super::tree::Tree;
use crate::puzzle::rules::Job;
use crate::puzzle::sink::Answers;
use crate::puzzle::{Answer, Error, Options, Plan};
use crate::text::{Number, Numbers, Reader};

/// Up to this many nodes are made room for on the file's word alone.
const TRUSTED_SIZE: u32 = 1 << 14;

pub fn solve(reader: &mut Reader, job: &Job, answers: &mut Answers) -> Result<(), Error> {
    let count = job.first_number.as_ref();
    answers.has_count = true;
    reader.next_data()?;
    let mut file = TreeFile {
        numbers: Numbers::new(reader),
        cursor: Cursor::default(),
        layout: Layout::new(count.is_some()),
        max_nodes: job.options.max_nodes.min(Options::MOST_NODES),
    };
    let no_tree = Tree::default();
    let trees = match count {
        Some(count) => count.value.min(Number::TOO_LARGE.into()) as u32,
        None => file.numbers.next().value(),
    };
    if !(1..Number::TOO_LARGE).contains(&trees) {
        let spot = count.map(|count| count.spot.clone());
        return Err(file.refuse(Mistake::TreeCount { trees, spot }, &no_tree, 0));
    }
    let mut memory = TreeMemory::default();
    for case in 1..=trees {
        let tree = file.start_tree(case, trees, &mut memory);
        let mut tree = tree.map_err(|mistake| file.refuse(mistake, &no_tree, case))?;
        let need =
            file.read_tree(&mut tree, case).map_err(|mistake| file.refuse(mistake, &tree, case))?;
        answers.push(Answer::new(need), tree.size(), || Plan::Stones(tree.plan()))?;
    }
    match file.after_tree(trees) {
        Number::END => {
            // One-node trees that share a line are also the start of a row of bowls.
            let may_be_bowls =
                file.cursor.done == 1 && count.is_some() && !file.layout.is_line_by_line();
            answers.open_ended = may_be_bowls && file.numbers.last().ended_mid_line();
            file.numbers.take_failure().map_or(Ok(()), |failure| Err(failure.into()))
        }
        _ => Err(file.refuse(Mistake::LeftOver { declared: trees }, &no_tree, 0)),
    }
}

struct TreeFile<'r, 'a> {
    numbers: Numbers<'r, 'a>,
    cursor: Cursor,
    layout: Layout,
    max_nodes: u32,
}

impl TreeFile<'_, '_> {
    /// Reads the size of tree `case`, and makes room for it.
    fn start_tree<'m>(
        &mut self,
        case: u32,
        trees: u32,
        memory: &'m mut TreeMemory,
    ) -> Result<Tree<'m>, Mistake> {
        let size = self.after_tree(case - 1);
        if size == Number::END {
            return Err(Mistake::TooFewTrees { declared: trees, found: case - 1 });
        }
        if !(1..=self.max_nodes).contains(&size) {
            return Err(Mistake::Size { size, limit: self.max_nodes });
        }
        if size > TRUSTED_SIZE
            && !self.numbers.has_bytes(size as usize).map_err(Mistake::Failure)?
        {
            return Err(Mistake::Unjustified { size });
        }
        Tree::new(size as usize, memory).map_err(Mistake::Failure)
    }

    /// Reads a tree's records, and returns its need.
    fn read_tree(&mut self, tree: &mut Tree, case: u32) -> Result<u32, Mistake> {
        let size = tree.size() as u32;
        self.layout.start_tree(&self.cursor);
        self.cursor = Cursor::default();
        let mut taken = 0;
        while self.cursor.done < size {
            let numbers = self.numbers.pending();
            let run = self.cursor.take_run(numbers, tree, self.layout.is_line_by_line());
            self.numbers.skip(run);
            taken += run;
            if run == 0 {
                let number = self.numbers.next();
                self.layout.see(number, &self.cursor, &mut self.numbers, case, size);
                if self.cursor.take_run(&[number], tree, false) == 0 {
                    return Err(Mistake::Record {
                        cursor: self.cursor,
                        value: number.value(),
                        is_line_by_line: self.layout.is_line_by_line(),
                    });
                }
                taken += 1;
            }
        }
        // A whole tree has a label and a count for each node, and a link to each but the root.
        if taken + 1 < 3 * tree.size()
            && let Some(label) = tree.orphan()
        {
            return Err(Mistake::Orphan { label });
        }
        tree.solve().map_err(|label| Mistake::Cycle { label })
    }

    /// Reads the number that follows tree `case`.
    fn after_tree(&mut self, case: u32) -> u32 {
        let number = self.numbers.next();
        self.layout.see(number, &self.cursor, &mut self.numbers, case, self.cursor.done);
        number.value()
    }

    /// The error for a mistake in tree `case`, or outside any tree if that is 0.
    #[cold]
    fn refuse(&mut self, mistake: Mistake, tree: &Tree, case: u32) -> Error {
        if let Some(failure) = self.numbers.take_failure() {
            return failure.into();
        }
        let error = mistake.explain(&mut self.numbers, tree, case);
        self.layout.blame(error, &self.cursor, self.numbers.last().is_on_unfinished_line())
    }
}

//! The trees of one input, in a form that is easy to build and to cut.

use std::fmt::{self, Display};
use std::iter::{once, successors};
use std::ops::Range;

use crate::puzzle::generate::Dice;
use crate::puzzle::stone::generate::JUDGE_MOST_NODES;

pub const MOST_TREES: usize = 10;
pub const MOST_NODES: usize = JUDGE_MOST_NODES as usize;

/// The depth of each node, with every node before its children, as in an indented list. A root with
/// two leaves is `[0, 1, 1]`, a chain is `[0, 1, 2]`, and each further 0 begins another tree.
pub type Depths = Vec<usize>;

/// Trees with labels. It displays as an input file.
#[derive(Clone, PartialEq)]
pub struct Forest {
    pub depths: Depths,
    /// A root has label 1, and the other nodes of its tree are labelled in order of these.
    ranks: Vec<usize>,
}

impl Forest {
    /// Labels rise in the order of the list.
    pub fn in_order(depths: Depths) -> Self {
        Self { ranks: (0..depths.len()).collect(), depths }
    }

    /// Below the root, every child has a smaller label than its parent.
    pub fn backwards(depths: Depths) -> Self {
        Self { ranks: (0..depths.len()).rev().collect(), depths }
    }

    pub fn shuffled(depths: Depths, dice: &mut Dice) -> Self {
        let mut forest = Self::in_order(depths);
        dice.shuffle(&mut forest.ranks);
        forest
    }

    /// The trees in a valid file, if it has only numbers and is within the judge's limits.
    pub fn read(text: &str) -> Option<Self> {
        let mut tokens = text.split_ascii_whitespace();
        let mut number = |most: usize| tokens.next()?.parse().ok().filter(|number| *number <= most);
        let mut forest = Self::in_order(Vec::new());
        for _ in 0..number(MOST_TREES)? {
            let size = number(MOST_NODES)?;
            let mut children = vec![Vec::new(); size + 1];
            for _ in 0..size {
                let (label, count) = (number(size)?, number(size)?);
                children[label] = (0..count).map(|_| number(size)).collect::<Option<_>>()?;
            }
            let mut waiting = vec![(1, 0)];
            while let Some((label, depth)) = waiting.pop() {
                forest.depths.push(depth);
                forest.ranks.push(label);
                let below = children.get_mut(label)?.drain(..).rev();
                waiting.extend(below.map(|child| (child, depth + 1)));
            }
        }
        forest.is_legal().then_some(forest)
    }

    pub fn nodes(&self) -> Range<usize> {
        0..self.depths.len()
    }

    pub fn trees(&self) -> impl Iterator<Item = Range<usize>> {
        self.nodes().filter(|&node| self.depths[node] == 0).map(|root| self.subtree(root))
    }

    /// A node and all that is below it.
    pub fn subtree(&self, node: usize) -> Range<usize> {
        let below = self.depths[node + 1..].iter().take_while(|&&depth| depth > self.depths[node]);
        node..node + 1 + below.count()
    }

    pub fn is_leaf(&self, node: usize) -> bool {
        self.depths.get(node + 1).is_none_or(|&next| next <= self.depths[node])
    }

    pub fn is_legal(&self) -> bool {
        (1..=MOST_TREES).contains(&self.trees().count())
    }

    /// Keeps some nodes. Each hangs from its nearest ancestor that is kept, or else is a root.
    pub fn keeping(&self, is_kept: impl Fn(usize) -> bool) -> Self {
        let mut kept = Self::in_order(Vec::new());
        // For each depth on the way to this node, the number of kept nodes above it.
        let mut new_depths = vec![0];
        for (node, &depth) in self.depths.iter().enumerate() {
            new_depths.truncate(depth + 1);
            new_depths.push(new_depths[depth] + usize::from(is_kept(node)));
            if is_kept(node) {
                kept.depths.push(new_depths[depth]);
                kept.ranks.push(self.ranks[node]);
            }
        }
        kept
    }

    fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        self.subtree(node).filter(move |&below| self.depths[below] == self.depths[node] + 1)
    }
}

impl Display for Forest {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}", self.trees().count())?;
        let mut labels = vec![0; self.depths.len()];
        for tree in self.trees() {
            let mut by_label = Vec::from_iter(tree);
            by_label[1..].sort_unstable_by_key(|&node| self.ranks[node]);
            by_label.iter().zip(1..).for_each(|(&node, label)| labels[node] = label);
            writeln!(out, "{}", by_label.len())?;
            for node in by_label {
                write!(out, "{} {}", labels[node], self.children(node).count())?;
                self.children(node).try_for_each(|child| write!(out, " {}", labels[child]))?;
                writeln!(out)?;
            }
        }
        Ok(())
    }
}

/// A root above the trees of a forest.
pub fn joined(trees: impl IntoIterator<Item = Depths>) -> Depths {
    once(0).chain(trees.into_iter().flatten().map(|depth| depth + 1)).collect()
}

pub fn star(leaves: usize) -> Depths {
    joined([vec![0; leaves]])
}

pub fn chain(nodes: usize) -> Depths {
    (0..nodes).collect()
}

/// Every forest of so many nodes, with children in every order. It counts like an odometer on
/// which no depth may be more than one above the one before it.
pub fn every_forest(nodes: usize) -> impl Iterator<Item = Depths> {
    successors(Some(vec![0; nodes]), move |depths| {
        let wheel = (1..nodes).rfind(|&node| depths[node] <= depths[node - 1])?;
        let mut next = depths.clone();
        next[wheel] += 1;
        next[wheel + 1..].fill(0);
        Some(next)
    })
}

/// A tree in which each node deals the nodes below it among up to `most_children` children.
pub fn random_tree(nodes: usize, most_children: usize, dice: &mut Dice) -> Depths {
    let mut depths = Vec::new();
    let mut waiting = vec![(nodes, 0)];
    while let Some((size, depth)) = waiting.pop() {
        depths.push(depth);
        if size > 1 {
            let mut ends: Vec<_> =
                (0..=dice.below(most_children)).map(|_| dice.below(size)).collect();
            ends[0] = size - 1;
            ends.push(0);
            ends.sort_unstable();
            ends.dedup();
            waiting.extend(ends.windows(2).map(|ends| (ends[1] - ends[0], depth + 1)));
        }
    }
    depths
}

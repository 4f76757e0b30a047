//! The ways to make a failing forest smaller.

use std::iter::successors;
use std::ops::Range;

use super::forest::{Forest, MOST_NODES, chain, star};

/// Subtrees are replaced by stars of up to this many leaves. Few need more stones than that.
const MOST_LEAVES: usize = 5;

/// What to take out of a forest.
enum Cut {
    /// All but one subtree.
    Keep(Range<usize>),
    /// A tree, or a subtree.
    Drop(Range<usize>),
    /// Some neighbours in the list, but no root. What hung from them moves up.
    Splice(Range<usize>),
    /// All of a tree but one subtree.
    Hoist { tree: Range<usize>, subtree: Range<usize> },
    /// All below a node but some leaves. A star is the smallest tree that needs so many stones.
    Flatten { subtree: Range<usize>, leaves: usize },
    /// A leaf of each node that has several, so that all needs fall and keep their differences.
    Thin,
}

/// Forests with fewer nodes, or with the same nodes labelled in order, the boldest cuts first.
pub fn cuts(forest: Forest) -> impl Iterator<Item = Forest> + Send {
    let in_order = Forest::in_order(forest.depths.clone());
    let relabelled = (in_order.to_string() != forest.to_string()).then_some(in_order);
    let size = forest.depths.len();
    let cut = every_cut(&forest).into_iter().map(move |cut| cut.apply(&forest));
    // No cut makes a star of a chain, yet an array that is too short may overflow sooner on one.
    let below = (size - 1).clamp(1, MOST_NODES);
    let extremes = [star(below - 1), chain(below)].map(Forest::in_order);
    let smaller = cut.chain(extremes).filter(move |cut| cut.depths.len() < size && cut.is_legal());
    relabelled.into_iter().chain(smaller)
}

fn every_cut(forest: &Forest) -> Vec<Cut> {
    let size = forest.depths.len();
    let mut cuts: Vec<_> = forest.trees().map(Cut::Keep).collect();
    cuts.extend(forest.trees().map(Cut::Drop));
    let halving = successors(Some(size / 2), |length| Some(length / 2));
    for length in halving.take_while(|&length| length > 0) {
        cuts.extend(forest.nodes().step_by(length).map(|start| Cut::Splice(start..start + length)));
    }
    cuts.push(Cut::Thin);
    for tree in forest.trees() {
        for subtree in tree.clone().map(|node| forest.subtree(node)) {
            cuts.push(Cut::Hoist { tree: tree.clone(), subtree: subtree.clone() });
            cuts.push(Cut::Drop(subtree.clone()));
            let stars = 0..subtree.len().min(MOST_LEAVES + 1);
            cuts.extend(stars.map(|leaves| Cut::Flatten { subtree: subtree.clone(), leaves }));
        }
    }
    cuts
}

impl Cut {
    fn apply(self, forest: &Forest) -> Forest {
        match self {
            Self::Keep(nodes) => forest.keeping(|node| nodes.contains(&node)),
            Self::Drop(nodes) => forest.keeping(|node| !nodes.contains(&node)),
            Self::Splice(nodes) => {
                forest.keeping(|node| !nodes.contains(&node) || forest.depths[node] == 0)
            }
            Self::Hoist { tree, subtree } => {
                forest.keeping(|node| !tree.contains(&node) || subtree.contains(&node))
            }
            Self::Flatten { subtree, leaves } => {
                let below = subtree.start + 1..subtree.end;
                let kept: Vec<_> =
                    below.clone().filter(|&node| forest.is_leaf(node)).take(leaves).collect();
                forest.keeping(|node| !below.contains(&node) || kept.contains(&node))
            }
            Self::Thin => forest.keeping(|node| {
                let follows_leaf =
                    |node| node > 0 && forest.depths[node - 1] == forest.depths[node];
                let is_spare = |node| {
                    forest.nodes().contains(&node) && follows_leaf(node) && forest.is_leaf(node)
                };
                !is_spare(node) || is_spare(node + 1)
            }),
        }
    }
}

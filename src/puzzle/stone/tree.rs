//! The stones that each node of a tree needs, in linear time, with no recursion and no sorting.
//!
//! A leaf needs 1. A node whose children need n₀ ≥ n₁ ≥ … needs the largest nᵢ + i, since i stones
//! wait on the finished children while child i is worked on. Take the children the other way
//! round, least needy first: each new one moves all the earlier ones a place down, so
//! `need = max(need + 1, child's need)`.
//!
//! No node needs less than its child. So if all nodes that need 1 report to their parents, then
//! all that need 2, and so on, every parent hears from its children in just that order. A node
//! with r children waits fewer than r rounds for its own turn, so all the waiting is linear too.

use std::cmp::Reverse;
use std::collections::TryReserveError;

use crate::puzzle::StonePlan;

pub const ROOT: u32 = 1;
/// The parent of the root, and of index 0, while a tree is read: no child can be linked to either.
const NEVER_A_CHILD: u32 = u32::MAX;

/// A tree that is built link by link. Its memory is kept for the next.
#[derive(Default)]
pub struct Tree {
    /// By label. Index 0 is no node, and takes the root's report.
    nodes: Vec<Node>,
    /// The parent of each node whose need is known, in order of need.
    reports: Vec<u32>,
    /// The need and parent of each node that waits for a later round.
    later: Vec<(u32, u32)>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// 0 until some node lists it.
    parent: u32,
    /// One more than the children that have not reported; 0 until the node is described.
    waiting: u32,
    /// Stays 0 in a leaf.
    need: u32,
}

impl Tree {
    /// Starts a tree of `size` nodes, 1 or more, with no links.
    pub fn reset(&mut self, size: usize) -> Result<(), TryReserveError> {
        self.nodes.clear();
        grow(&mut self.nodes, size + 1)?;
        // Both have a spare slot, since `solve` writes first and then decides whether to keep it.
        grow(&mut self.reports, size + 1)?;
        grow(&mut self.later, size / 2 + 1)?;
        self.nodes[0] = Node { parent: NEVER_A_CHILD, waiting: u32::MAX, need: 0 };
        self.nodes[ROOT as usize].parent = NEVER_A_CHILD;
        Ok(())
    }

    pub fn size(&self) -> usize {
        self.nodes.len() - 1
    }

    /// Whether `label` is a node that has not been described.
    #[inline(always)]
    pub fn is_new(&self, label: u32) -> bool {
        self.nodes.get(label as usize).is_some_and(|node| node.waiting == 0)
    }

    /// Records how many children a new node has.
    #[inline(always)]
    pub fn describe(&mut self, label: u32, children: u32) {
        self.nodes[label as usize].waiting = children + 1;
    }

    /// Links `child` to `parent`. False if it is no other node, is the root, or has a parent.
    #[inline(always)]
    pub fn link(&mut self, parent: u32, child: u32) -> bool {
        match self.nodes.get_mut(child as usize) {
            Some(node) if node.parent == 0 && child != parent => {
                node.parent = parent;
                true
            }
            _ => false,
        }
    }

    pub fn parent(&self, label: u32) -> u32 {
        self.nodes[label as usize].parent
    }

    /// A node besides the root that no node lists.
    pub fn orphan(&self) -> Option<u32> {
        self.nodes.iter().position(|node| node.parent == 0).map(|label| label as u32)
    }

    /// The root's need, or else a node on a cycle. Every node is described and none is an orphan.
    pub fn solve(&mut self) -> Result<u32, u32> {
        let (nodes, reports, later) =
            (&mut self.nodes[..], &mut self.reports[..], &mut self.later[..]);
        nodes[ROOT as usize].parent = 0;
        // Keeping an entry is arithmetic and not a branch: a tree's shape cannot be predicted.
        let mut known = 0;
        for node in &nodes[1..] {
            reports[known] = node.parent;
            known += usize::from(node.waiting == 1);
        }
        let (mut reported, mut waiting, mut round) = (0, 0, 1);
        loop {
            while reported < known {
                let node = &mut nodes[reports[reported] as usize];
                reported += 1;
                node.need = (node.need + 1).max(round);
                node.waiting -= 1;
                let (is_done, is_due) = (node.waiting == 1, node.need == round);
                reports[known] = node.parent;
                known += usize::from(is_done & is_due);
                later[waiting] = (node.need, node.parent);
                waiting += usize::from(is_done & !is_due);
            }
            if waiting == 0 {
                break;
            }
            round += 1;
            for index in 0..std::mem::take(&mut waiting) {
                let (need, parent) = later[index];
                reports[known] = parent;
                known += usize::from(need == round);
                later[waiting] = (need, parent);
                waiting += usize::from(need != round);
            }
        }
        if reported == nodes.len() - 1 {
            return Ok(round);
        }
        // Each node has one parent, so only the nodes of a cycle are left waiting.
        Err((1..)
            .zip(&nodes[1..])
            .find(|(_, node)| node.waiting > 1)
            .map_or(ROOT, |(label, _)| label))
    }

    /// The moves for a solved tree: every subtree is finished in turn, the neediest first.
    pub fn plan(&self) -> StonePlan {
        let mut parents: Vec<u32> = self.nodes.iter().map(|node| node.parent).collect();
        parents[0] = 0;
        let needs: Vec<u32> = self.nodes.iter().map(|node| node.need.max(1)).collect();
        let mut families: Vec<_> = (ROOT + 1..parents.len() as u32)
            .map(|label| (parents[label as usize], Reverse(needs[label as usize]), label))
            .collect();
        families.sort_unstable();
        let mut first_child = vec![usize::MAX; parents.len()];
        for (index, &(parent, ..)) in families.iter().enumerate().rev() {
            first_child[parent as usize] = index;
        }
        // This visits a parent before its children, the last child first: the order in reverse.
        let (mut order, mut pending) = (Vec::with_capacity(self.size()), vec![ROOT]);
        while let Some(node) = pending.pop() {
            order.push(node);
            let family = families.get(first_child[node as usize]..).unwrap_or_default();
            pending.extend(family.iter().take_while(|child| child.0 == node).map(|child| child.2));
        }
        order.reverse();
        StonePlan { parents, needs, order }
    }
}

/// Lengthens `items` to at least `length`, and reports a lack of memory instead of aborting.
fn grow<T: Clone + Default>(items: &mut Vec<T>, length: usize) -> Result<(), TryReserveError> {
    let extra = length.saturating_sub(items.len());
    items.try_reserve_exact(extra)?;
    items.resize(items.len() + extra, T::default());
    Ok(())
}

//! How an answer is reached, as plain data. Cells and nodes are numbered from 1.

/// The optimal moves of one case, or the reason that there are none.
#[derive(Clone, Debug)]
pub enum Plan {
    /// Moves on a row or a board.
    Flips(FlipPlan),
    /// Moves on a tree.
    Stones(StonePlan),
}

impl Plan {
    /// The number of cells or nodes.
    pub fn size(&self) -> usize {
        match self {
            Self::Flips(plan) => plan.cells.len(),
            Self::Stones(plan) => plan.order.len(),
        }
    }

    /// The cells to flip, or the nodes in the order that they receive a stone. `None` if impossible.
    pub fn moves(&self) -> Option<&[u32]> {
        match self {
            Self::Flips(plan) => plan.flips.as_deref().ok(),
            Self::Stones(plan) => Some(&plan.order),
        }
    }
}

/// The words and symbols of a puzzle that is played by flipping.
#[derive(Debug)]
pub struct Surface {
    /// What one cell is called.
    pub cell_noun: &'static str,
    /// How a clear cell and a set cell are written.
    pub symbols: [char; 2],
    /// How a clear cell and a set cell are described.
    pub states: [&'static str; 2],
    /// Either state is a goal, not only the clear one.
    pub either_goal: bool,
}

/// A grid on which a flip turns a cell and its edge neighbours. A row is a grid of one line.
#[derive(Clone, Debug)]
pub struct FlipPlan {
    /// How to speak of it.
    pub surface: &'static Surface,
    /// The cells in one line.
    pub columns: usize,
    /// The cells at the start, in reading order.
    pub cells: Vec<bool>,
    /// The cells to flip. Or else a witness: cells of which every flip turns an even number, and
    /// of which an odd number are set now and an even number at the goal.
    pub flips: Result<Vec<u32>, Vec<u32>>,
}

impl FlipPlan {
    /// Plays the flip of cell `number` on `cells`.
    pub fn play(&self, cells: &mut [bool], number: u32) {
        let index = number as usize - 1;
        let column = index % self.columns;
        let turned = [
            Some(index),
            index.checked_sub(self.columns),
            Some(index + self.columns),
            (column > 0).then(|| index - 1),
            (column + 1 < self.columns).then_some(index + 1),
        ];
        for index in turned.into_iter().flatten() {
            if let Some(cell) = cells.get_mut(index) {
                *cell = !*cell;
            }
        }
    }
}

/// A tree and the order in which its nodes receive a stone.
#[derive(Clone, Debug)]
pub struct StonePlan {
    /// The parent of each node, by label. The root's is 0, and index 0 is no node.
    pub parents: Vec<u32>,
    /// The stones that each node needs, by label.
    pub needs: Vec<u32>,
    /// Every node, each right after its subtree.
    pub order: Vec<u32>,
}

/// One move of the stone game.
#[derive(Clone, Debug)]
pub struct StoneStep {
    /// The node that receives a stone.
    pub node: u32,
    /// Its children, whose stones are lifted.
    pub lifted: Vec<u32>,
    /// The stones on the tree after the move.
    pub in_use: usize,
}

impl StonePlan {
    /// Plays the moves one by one.
    pub fn steps(&self) -> impl Iterator<Item = StoneStep> {
        let mut carrying: Vec<u32> = Vec::new();
        self.order.iter().map(move |&node| {
            let is_child = |&&label: &&u32| self.parents[label as usize] == node;
            let children = carrying.iter().rev().take_while(is_child).count();
            let lifted = carrying.split_off(carrying.len() - children);
            carrying.push(node);
            StoneStep { node, lifted, in_use: carrying.len() }
        })
    }
}

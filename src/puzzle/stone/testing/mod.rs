//! Makes and validates tests of trees.

mod cuts;
mod edge_cases;
mod forest;

use std::iter::repeat_with;

use super::generate;
use crate::puzzle::generate::{Choices, Dice};
use crate::puzzle::inputs::{EdgeCase, Inputs, Smaller, Texts};
use crate::puzzle::testing::Testing;
use crate::puzzle::{Error, judge};
use crate::text::counted;
use forest::{Forest, MOST_NODES, MOST_TREES, every_forest, random_tree};

pub const TESTING: Testing =
    Testing { judge, generate: generate::trees, choices: Choices::Tree, inputs: &Trees };

struct Trees;

impl Inputs for Trees {
    fn edge_cases(&self) -> Vec<EdgeCase> {
        edge_cases::edge_cases()
    }

    fn random(&self, seed: u64) -> Texts {
        let mut dice = Dice::new(seed);
        texts(repeat_with(move || random_forest(&mut dice)))
    }

    fn smaller(&self, input: &str) -> Option<Smaller> {
        let forest = Forest::read(input)?;
        let (nodes, trees) = (forest.depths.len(), forest.trees().count());
        let mut than = counted(nodes, "node");
        if trees > 1 {
            than += &format!(" in {trees} trees");
        }
        let labelled =
            |depths: Vec<_>| [Forest::in_order(depths.clone()), Forest::backwards(depths)];
        let from_scratch = (1..nodes).flat_map(every_forest).flat_map(labelled);
        let from_scratch = texts(from_scratch.filter(Forest::is_legal));
        Some(Smaller { than, cuts: texts(cuts::cuts(forest)), from_scratch })
    }
}

fn texts(forests: impl Iterator<Item = Forest> + Send + 'static) -> Texts {
    Box::new(forests.map(|forest| forest.to_string()))
}

/// Small inputs are the commonest, because they cost least and show most mistakes.
fn random_forest(dice: &mut Dice) -> Forest {
    let mut depths = Vec::new();
    let most_nodes = *dice.pick(&[8, 10, 12, 16, 20, 25, 30, 40, 70, MOST_NODES]);
    for _ in 0..*dice.pick(&[1, 1, 2, 2, 3, 5, MOST_TREES]) {
        let most_children = *dice.pick(&[2, 3, 4, 6, 12, MOST_NODES]).min(&most_nodes);
        depths.extend(random_tree(1 + dice.below(most_nodes), most_children, dice));
    }
    if dice.below(2) == 0 { Forest::in_order(depths) } else { Forest::shuffled(depths, dice) }
}

fn judge(lines: &[judge::Line]) -> Result<(), Error> {
    let (mut size, mut label) = (0, 0);
    for (index, line) in lines.iter().enumerate() {
        let numbers = line.numbers();
        line.require(numbers.is_some(), "only numbers, with no leading zeros")?;
        match numbers.unwrap_or_default()[..] {
            [trees] if index == 0 => {
                line.require(trees as usize <= MOST_TREES, "at most 10 trees")?
            }
            [nodes] if label == size => {
                line.require(nodes as usize <= MOST_NODES, "fewer than 200 nodes in a tree")?;
                (size, label) = (nodes, 0);
            }
            [node, count, ref children @ ..]
                if label < size && children.len() == count as usize =>
            {
                label += 1;
                line.require(node == label, "records in label order")?;
            }
            _ => line.require(false, "each count and each record on a line of its own")?,
        }
    }
    Ok(())
}

//! Makes trees.

use std::io::{self, Write};

use crate::puzzle::generate::{Dice, Difficulty, Recipe, Shape};

pub const JUDGE_MOST_NODES: u32 = 199;

/// Writes the number of trees, then each tree with its records in label order.
pub fn trees(recipe: &Recipe, dice: &mut Dice, out: &mut dyn Write) -> io::Result<()> {
    // No tree needs more stones than it has leaves, and a star needs just that.
    let shape = if recipe.difficulty == Difficulty::Hardest { Shape::Star } else { recipe.shape };
    let sizes = recipe.size.clone().unwrap_or(1..=JUDGE_MOST_NODES);
    let mut line = Vec::new();
    writeln!(out, "{}", recipe.cases)?;
    for _ in 0..recipe.cases {
        let size = dice.within(&sizes) as u32;
        let links = links(size, shape, recipe.shuffle, dice);
        writeln!(out, "{size}")?;
        let mut rest = &links[..];
        for label in 1..=size {
            let count = rest.iter().take_while(|(parent, _)| *parent == label).count();
            let children = rest.split_off(..count).unwrap_or_default();
            line.clear();
            for number in
                [label, count as u32].into_iter().chain(children.iter().map(|link| link.1))
            {
                line.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
                line.push(b' ');
            }
            line.pop();
            line.push(b'\n');
            out.write_all(&line)?;
        }
    }
    Ok(())
}

/// Every parent with its child, in order.
fn links(size: u32, shape: Shape, shuffle: bool, dice: &mut Dice) -> Vec<(u32, u32)> {
    let mut labels: Vec<u32> = (1..=size).collect();
    if let ([_root, others @ ..], true) = (&mut labels[..], shuffle || shape == Shape::Random) {
        dice.shuffle(others);
    }
    let mut parent_of = |index: usize| match shape {
        Shape::Random => dice.below(index),
        Shape::Chain => index - 1,
        Shape::Star => 0,
        Shape::Binary => (index - 1) / 2,
    };
    let mut links: Vec<_> =
        (1..labels.len()).map(|index| (labels[parent_of(index)], labels[index])).collect();
    links.sort_unstable_by_key(|&(parent, child)| u64::from(parent) << 32 | u64::from(child));
    links
}

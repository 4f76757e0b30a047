//! Makes and validates tests of trees.

use super::generate::{self, JUDGE_MOST_NODES};
use crate::puzzle::testing::Testing;
use crate::puzzle::{Error, judge};

const JUDGE_MOST_TREES: u32 = 10;

pub const TESTING: Testing = Testing { judge, generate: generate::trees };

fn judge(lines: &[judge::Line]) -> Result<(), Error> {
    let (mut size, mut label) = (0, 0);
    for (index, line) in lines.iter().enumerate() {
        let numbers = line.numbers();
        line.require(numbers.is_some(), "only numbers, with no leading zeros")?;
        match numbers.unwrap_or_default()[..] {
            [trees] if index == 0 => line.require(trees <= JUDGE_MOST_TREES, "at most 10 trees")?,
            [nodes] if label == size => {
                line.require(nodes <= JUDGE_MOST_NODES, "fewer than 200 nodes in a tree")?;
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

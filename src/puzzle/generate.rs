//! What the puzzles' generators share.

use std::ops::RangeInclusive;

use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::{Rng, SeedableRng};

/// What to generate.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// The number of cases.
    pub cases: u64,
    /// Fixes every random choice.
    pub seed: u64,
    /// The nodes in a tree or the bowls in a row, 1 or more. `None` is the judge's size.
    pub size: Option<RangeInclusive<u32>>,
    /// The shape of a tree.
    pub shape: Shape,
    /// Whether to deal a tree's labels at random.
    pub shuffle: bool,
    /// Which cases to choose from.
    pub difficulty: Difficulty,
}

/// What a recipe can choose for a puzzle, besides the number of cases and their difficulty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choices {
    /// The size, shape and labels of a tree.
    Tree,
    /// The length of a row.
    Width,
    /// All cases have one size.
    Nothing,
}

/// The shape of a generated tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Each node hangs from a random earlier one, and the labels are shuffled
    Random,
    /// Each node has one child
    Chain,
    /// Every node hangs from the root
    Star,
    /// A complete binary tree
    Binary,
}

/// Which cases a generator chooses from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difficulty {
    /// All of them.
    Any,
    /// Those that have a solution.
    Solvable,
    /// Those with the largest answer for their size.
    Hardest,
}

/// Random choices that are the same on every machine. PCG's stream is fixed by its definition, and
/// the draws are made here because `rand` may change its own between versions.
pub struct Dice(Pcg64Mcg);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Pcg64Mcg::seed_from_u64(seed))
    }

    pub fn word(&mut self) -> u64 {
        self.0.next_u64()
    }

    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.word()) * bound as u128) >> 64) as usize
    }

    pub fn within(&mut self, range: &RangeInclusive<u32>) -> usize {
        *range.start() as usize
            + self.below(range.end().saturating_sub(*range.start()) as usize + 1)
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

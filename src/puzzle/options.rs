//! The choices that change how a file is read.

use std::num::NonZeroUsize;
use std::str::FromStr;

use super::registry::Puzzle;

/// How to read a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// The puzzle, or `None` to detect it.
    pub puzzle: Option<Puzzle>,
    /// The length of a row of bowls.
    pub width: Width,
    /// The most nodes in a tree, and the most bowls in a row.
    pub max_nodes: u32,
}

impl Options {
    /// The largest `max_nodes`: a label shares its 32 bits with a flag.
    pub const MOST_NODES: u32 = 2_000_000_000;
}

impl Default for Options {
    fn default() -> Self {
        Self { puzzle: None, width: Width::default(), max_nodes: 20_000_000 }
    }
}

/// The length of a row of bowls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// Every row has this many, and another length is a typing mistake.
    Exactly(usize),
    /// Every line is a row, and there is no count.
    Any,
}

impl Width {
    /// The length of the judge's rows.
    pub const JUDGE: usize = 20;
}

impl Default for Width {
    fn default() -> Self {
        Self::Exactly(Self::JUDGE)
    }
}

impl FromStr for Width {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse::<NonZeroUsize>() {
            Ok(bowls) => Ok(Self::Exactly(bowls.get())),
            Err(_) if text == "any" => Ok(Self::Any),
            Err(_) => Err("a width is a number of bowls, 1 or more, or \"any\""),
        }
    }
}

//! Makes and validates tests of rows.

use super::{generate, row};
use crate::puzzle::testing::Testing;
use crate::puzzle::{Answer, Width};
use crate::puzzle::{Error, judge};

pub const TESTING: Testing = Testing { judge, generate: generate::rows };

fn judge(lines: &[judge::Line]) -> Result<(), Error> {
    lines.iter().enumerate().try_for_each(|(index, line)| {
        let bowls = line.numbers().unwrap_or_default();
        let word = bowls.iter().rev().fold(0, |word, &bowl| word << 1 | u64::from(bowl));
        line.require(index == 0, "one row")?;
        let is_row = bowls.len() == Width::JUDGE && bowls.iter().all(|&bowl| bowl <= 1);
        line.require(is_row, "one line of 20 bowls, with spaces between them")?;
        line.require(
            row::fewest_flips(&[word], Width::JUDGE) != Answer::IMPOSSIBLE,
            "a solvable row",
        )
    })
}

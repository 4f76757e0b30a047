//! Makes and validates tests of boards.

use super::board::SIDE;
use super::generate;
use crate::puzzle::testing::Testing;
use crate::puzzle::{Error, judge};

pub const TESTING: Testing = Testing { judge, generate: generate::boards };

fn judge(lines: &[judge::Line]) -> Result<(), Error> {
    lines.iter().enumerate().try_for_each(|(index, line)| {
        let is_row = line.text.len() == SIDE && line.text.iter().all(|byte| b"bw".contains(byte));
        line.require(is_row, "lines of four small letters b and w")?;
        line.require(index < SIDE, "one board")
    })
}

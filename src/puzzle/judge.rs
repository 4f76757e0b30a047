//! The judge's exact layout: ASCII, one space between tokens, and LF after every line.

use std::io::Read;

use super::{Error, Excerpt, Refusal, Spot};
use crate::text::printable;

/// Far more than the judge's largest file, which is ten trees of 199 nodes.
pub const MOST_BYTES: u64 = 1 << 16;
const MOST_SHOWN: usize = 100;

/// A line whose spacing is exact.
pub struct Line<'a> {
    number: u64,
    pub text: &'a [u8],
}

impl Line<'_> {
    /// The numbers on the line, or `None` if it holds anything else or a leading zero.
    pub fn numbers(&self) -> Option<Vec<u32>> {
        let tokens = std::str::from_utf8(self.text).ok()?.split(' ');
        let is_plain = |token: &&str| *token == "0" || !token.starts_with('0');
        tokens.map(|token| Some(token).filter(is_plain)?.parse().ok()).collect()
    }

    /// Refuses the file at this line unless the judge's `rule` holds.
    pub fn require(&self, holds: bool, rule: &str) -> Result<(), Error> {
        if holds {
            return Ok(());
        }
        let marked = printable(&self.text[..self.text.len().min(MOST_SHOWN)]);
        let excerpt = Some(Excerpt { before: String::new(), marked, after: String::new() });
        Err(broken(rule).at(Spot { line: self.number, excerpt }).into())
    }
}

pub(super) fn hold(
    promises: fn(&[Line]) -> Result<(), Error>,
    file: impl Read,
) -> Result<(), Error> {
    let mut bytes = Vec::new();
    if file.take(MOST_BYTES).read_to_end(&mut bytes)? as u64 == MOST_BYTES {
        return Err(broken("a far smaller file").into());
    }
    let mut lines = Vec::new();
    for (raw, number) in bytes.split_inclusive(|&byte| byte == b'\n').zip(1..) {
        let line = Line { number, text: raw.strip_suffix(b"\n").unwrap_or(raw) };
        let mut tokens = line.text.split(|&byte| byte == b' ');
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b' ';
        line.require(
            raw.ends_with(b"\n") && !raw.ends_with(b"\r\n"),
            "LF at the end of every line",
        )?;
        line.require(!line.text.is_empty(), "no blank lines")?;
        line.require(line.text.iter().all(is_plain), "only data and spaces, with no BOM")?;
        line.require(tokens.all(|token| !token.is_empty()), "single spaces, only between tokens")?;
        lines.push(line);
    }
    promises(&lines)
}

fn broken(rule: &str) -> Refusal {
    Refusal::new(format!("the judge promises {rule}"), "correct the file, or leave out --strict")
}

//! The lines that a note speaks of.

use std::fmt;
use std::ops::RangeInclusive;

/// The most places that one note lists.
const MOST_PLACES: usize = 20;

/// Displays as `line 3`, or `lines 3-6, 9`.
#[derive(Default)]
pub struct Places {
    listed: Vec<RangeInclusive<u64>>,
    has_more: bool,
}

impl Places {
    /// A last line of `u64::MAX` stands for one that is not yet known.
    pub fn add(&mut self, lines: RangeInclusive<u64>) {
        self.has_more = self.listed.len() == MOST_PLACES;
        if !self.has_more {
            self.listed.push(lines);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.listed.is_empty()
    }
}

impl fmt::Display for Places {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let shown = self.listed.iter().map(|lines| match (*lines.start(), *lines.end()) {
            (first, u64::MAX) => format!("{first} onwards"),
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}-{last}"),
        });
        let is_one = matches!(&self.listed[..], [lines] if lines.start() == lines.end());
        let noun = if is_one { "line" } else { "lines" };
        let more = if self.has_more { " and more" } else { "" };
        write!(out, "{noun} {}{more}", shown.collect::<Vec<_>>().join(", "))
    }
}

//! Decides whether the short lines at the top of a file are one wrapped row.

use super::mistakes::first_row_help;
use crate::puzzle::{Error, Refusal, Spot};
use crate::text::counted;

/// The lengths of the lines that may be one row.
pub struct Wrap {
    width: usize,
    first_line: Spot,
    first_length: usize,
    pub lines: usize,
    all_equal: bool,
    has_lone_number: bool,
}

impl Wrap {
    pub fn new(width: usize, first_length: usize, first_line: Spot) -> Self {
        let has_lone_number = first_length == 1;
        Self { width, first_line, first_length, lines: 1, all_equal: true, has_lone_number }
    }

    pub fn add(&mut self, length: usize, is_lone_number: bool) {
        self.lines += 1;
        self.all_equal &= length == self.first_length;
        self.has_lone_number |= is_lone_number;
    }

    /// Accepts the lines, of `total` bowls, if they can only be one row.
    pub fn check(
        &self,
        total: usize,
        may_be_count: bool,
        ended_mid_line: bool,
    ) -> Result<(), Error> {
        let Self { width, first_length: length, lines, .. } = *self;
        let is_column = self.all_equal && length == 1 && lines > 1;
        let are_rows = self.all_equal && length > 1 && lines > 1;
        let is_unfinished_wrap = total < width && lines > 1 && !are_rows;
        let first_is_wrong = format!("{}, not {width}", counted(length, "bowl"));
        let one_a_line = format!("put each row on a line of its own, with {width} bowls");
        let (cause, help) = if total == width && are_rows {
            (
                format!("this is ambiguous: one wrapped row of {width} bowls, or rows of {length}"),
                format!("put one row on one line, or set bowls.width or --width to {length}"),
            )
        } else if total == width && self.has_lone_number && !is_column {
            let help = "a lone number could be a count or an answer, so it is not joined to the \
                        row: put the whole row on one line";
            (first_is_wrong, help.to_owned())
        } else if total == width {
            return Ok(());
        } else if is_column {
            let amount =
                if total < width { format!("only {total} of") } else { "more than".into() };
            let help = "a column is one whole row, with no count; write several rows one a line";
            (format!("a column of {amount} {width} bowls"), help.to_owned())
        } else if are_rows {
            (format!("rows of {length} bowls, not {width}"), first_row_help(length))
        } else if is_unfinished_wrap {
            (format!("{total} bowls on {lines} lines, not {width}"), "complete the row".into())
        } else if lines > 1 {
            (first_is_wrong, one_a_line)
        } else {
            (first_is_wrong, first_row_help(length))
        };
        // A whole line of the wrong length is a mistake, unless it is a count or a row is wrapped.
        let may_grow = is_unfinished_wrap
            || may_be_count && (lines == 1 || lines == 2 && ended_mid_line)
            || total < width && ended_mid_line;
        Err(Refusal::new(cause, help).at(self.first_line.clone()).cut_short_if(may_grow).into())
    }
}

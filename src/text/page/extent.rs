//! Where a section starts and ends.

use std::io;
use std::ops::Range;

use super::heading::Heading;
use super::lines::{Kind, Line, Lines, SMALL_FILE};
use crate::text::syntax;

/// A tree may start with the lines `1` and `2`, but none goes on with `3`.
const SHORTEST_NUMBERING_ABOVE: usize = 3;

impl Lines<'_> {
    /// Whether `line` is an input heading that has a sample under it.
    pub fn opens_sample(&mut self, line: Line) -> io::Result<bool> {
        match line.kind {
            Kind::Heading(Heading::SampleInput) => {
                let is_untitled = |line: &Line| !matches!(line.kind, Kind::Blank | Kind::Prose);
                Ok(self.find(line.end, is_untitled)?.is_some_and(|line| line.is_data()))
            }
            Kind::Heading(Heading::Table) => self.has_data_under(line),
            Kind::Heading(Heading::Input) => self.has_data_and_output_under(line),
            _ => Ok(false),
        }
    }

    /// The heading that ends the sample at the cursor, as [`Self::find_heading`] gives it.
    pub fn find_end_of_sample(&mut self) -> io::Result<Result<Line, usize>> {
        let mut start = 0;
        loop {
            match self.find_heading(start)? {
                // In a sample, `# note` is only a comment.
                Ok(line) if line.kind == Kind::Heading(Heading::Talk) && self.is_comment(line) => {
                    start = line.end;
                }
                found => return Ok(found),
            }
        }
    }

    /// As [`Self::find_end_of_sample`], for cases that any prose ends.
    pub fn find_end_of_data(&mut self) -> io::Result<Result<Line, usize>> {
        let mut start = 0;
        while start < SMALL_FILE
            && let Some(line) = self.at(start)?
        {
            if !line.is_data() && line.kind != Kind::Blank {
                return Ok(Ok(line));
            }
            start = line.end;
        }
        Ok(Err(start))
    }

    /// The data within the next `length` bytes, without what a browser copies along with it.
    pub fn data_within(&mut self, length: usize, is_table: bool) -> io::Result<Range<usize>> {
        let (mut all, mut start) = (Vec::new(), 0);
        while let Some(line) = self.at(start)?.filter(|line| line.end <= length) {
            start = line.end;
            if line.kind != Kind::Blank {
                all.push(line);
            }
        }
        let mut lines = self.without_numbering(&all);
        let mut output_cell = 0;
        if is_table {
            // The second column follows the first, with at most one answer for each line.
            let is_answer = |line: &&Line| self.shapes.is_lone_answer(self.text(**line));
            let answers = lines.iter().rev().take_while(is_answer).count().min(lines.len() / 2);
            lines = &lines[..lines.len() - answers];
            output_cell = lines.last().map_or(0, |&last| self.output_cell(last));
        }
        Ok(match (lines.first(), lines.last()) {
            (Some(first), Some(last)) => first.start..last.end - output_cell,
            _ => 0..0,
        })
    }

    /// Blogs number the lines of a block of code, and the numbers are copied above or below it.
    fn without_numbering<'l>(&self, lines: &'l [Line]) -> &'l [Line] {
        let (above, below) = lines.split_at(lines.len() / 2);
        let count_up = |lines: &[Line]| {
            lines.iter().zip(1_usize..).all(|(&line, number)| {
                line.kind == Kind::Number
                    && syntax::lone_token(self.text(line)) == Some(number.to_string().as_bytes())
            })
        };
        match above.len() {
            count if count != below.len() => lines,
            _ if count_up(below) => above,
            SHORTEST_NUMBERING_ABOVE.. if count_up(above) => below,
            _ => lines,
        }
    }

    /// The length of the end of the line from its only tab on, if an answer stands there.
    fn output_cell(&self, line: Line) -> usize {
        match self.text(line).split(|&byte| byte == b'\t').collect::<Vec<_>>()[..] {
            [_, output] if self.shapes.is_lone_answer(output) => output.len() + 1,
            _ => 0,
        }
    }

    fn has_data_under(&mut self, heading: Line) -> io::Result<bool> {
        let first = self.find(heading.end, |line| line.kind != Kind::Blank)?;
        Ok(first.is_some_and(|line| line.is_data()))
    }

    fn has_data_and_output_under(&mut self, heading: Line) -> io::Result<bool> {
        if !self.has_data_under(heading)? {
            return Ok(false);
        }
        match self.find_heading(heading.end)? {
            Ok(
                next @ Line { kind: Kind::Heading(Heading::Output | Heading::SampleOutput), .. },
            ) => {
                // With no answer under it, `# output` is only a comment.
                Ok(!self.is_comment(next) || self.has_answer_under(next)?)
            }
            _ => Ok(false),
        }
    }

    fn has_answer_under(&mut self, heading: Line) -> io::Result<bool> {
        let first = self.find(heading.end, |line| line.kind != Kind::Blank)?;
        Ok(first.is_some_and(|line| self.shapes.is_lone_answer(self.text(line))))
    }

    /// Markdown's smaller headings, `##` and on, are not taken for comments.
    fn is_comment(&self, line: Line) -> bool {
        let text = self.text(line).trim_ascii_start();
        text.starts_with(b"#") && !text.starts_with(b"##")
    }
}

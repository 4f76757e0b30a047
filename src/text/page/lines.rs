//! Looks ahead over the lines of a page, and says what each one is.

use std::io;

use super::heading::{Heading, first_word_byte, heading};
use crate::text::buffer::Buffer;
use crate::text::likeness::{LONG_RUN, Likeness};
use crate::text::reader::LOOK_AHEAD;
use crate::text::shape::Shapes;
use crate::text::syntax;

/// The size of a file that a person has put together, and so how far ahead anything is looked for.
pub const SMALL_FILE: usize = 1 << 20;
/// What a line is drawn with, across a page or under a heading.
const RULE_MARKS: &str = "-=_*~>—─";
/// Markdown spaces out three marks, as in `- - -`. More could be cells.
const SPACED_RULE: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Nothing but marks, a comment or a button.
    Blank,
    Heading(Heading),
    /// An answer, a count, or any other number on its own.
    Number,
    /// A line of a case, perhaps mistyped.
    Case,
    Prose,
}

/// A line with its line end, by its offsets from the cursor. A very long one comes in pieces.
#[derive(Clone, Copy)]
pub struct Line {
    pub start: usize,
    pub end: usize,
    pub kind: Kind,
}

impl Line {
    pub fn is_data(&self) -> bool {
        matches!(self.kind, Kind::Number | Kind::Case)
    }
}

/// A cursor that stands at the start of a line.
pub struct Lines<'a> {
    pub buffer: Buffer<'a>,
    pub shapes: &'a Shapes,
    /// The cursor's line, from 1.
    pub number: u64,
}

impl Lines<'_> {
    pub fn text(&self, line: Line) -> &[u8] {
        &self.buffer.ahead()[line.start..line.end]
    }

    pub fn has_word(&self, line: Line) -> bool {
        Likeness::of(self.text(line), self.shapes).has_word()
    }

    /// The number of the line that starts at `offset`.
    pub fn number_at(&self, offset: usize) -> u64 {
        self.number + syntax::count_line_ends(&self.buffer.ahead()[..offset])
    }

    /// Moves the cursor to `offset`, which is not within a CRLF.
    pub fn advance(&mut self, offset: usize) {
        self.number = self.number_at(offset);
        self.buffer.advance(offset);
    }

    /// The line that starts at `start`, unless the file ends there.
    pub fn at(&mut self, start: usize) -> io::Result<Option<Line>> {
        let Some((length, end)) = self.measure(start)? else { return Ok(None) };
        let kind = kind(&self.buffer.ahead()[start..start + length], self.shapes);
        Ok(Some(Line { start, end, kind }))
    }

    /// The first line from `start` on that is `wanted`, within [`SMALL_FILE`] of the cursor.
    pub fn find(
        &mut self,
        mut start: usize,
        wanted: impl Fn(&Line) -> bool,
    ) -> io::Result<Option<Line>> {
        while start < SMALL_FILE {
            match self.at(start)? {
                Some(line) if !wanted(&line) => start = line.end,
                found => return Ok(found),
            }
        }
        Ok(None)
    }

    /// As [`Self::find`] for the next heading, but far faster. Without one, it gives the start of
    /// the line at which it gave up.
    pub fn find_heading(&mut self, mut start: usize) -> io::Result<Result<Line, usize>> {
        while start < SMALL_FILE {
            let Some((length, end)) = self.measure(start)? else { break };
            let ahead = &self.buffer.ahead()[start..];
            let near = &ahead[..ahead.len().min(LOOK_AHEAD)];
            let plain = &near[..first_word_byte(near).unwrap_or(near.len())];
            if let Some(last_line_end) = memchr::memrchr2(b'\n', b'\r', plain) {
                let is_crlf = ahead[last_line_end..].starts_with(b"\r\n");
                start += last_line_end + 1 + usize::from(is_crlf);
                continue;
            }
            if plain.len() < length
                && heading(&near[..length]).is_some()
                && let Some(line @ Line { kind: Kind::Heading(_), .. }) = self.at(start)?
            {
                return Ok(Ok(line));
            }
            start = end;
        }
        Ok(Err(start))
    }

    /// The length of the line at `start`, and the offset of the next.
    fn measure(&mut self, start: usize) -> io::Result<Option<(usize, usize)>> {
        if self.buffer.ahead().len() <= start + LOOK_AHEAD {
            // Asking for more than is needed keeps the buffer from sliding for every line.
            self.buffer.want(start + start / 4 + 2 * LOOK_AHEAD)?;
        }
        let ahead = &self.buffer.ahead()[start..];
        let length = syntax::line_length(&ahead[..ahead.len().min(LOOK_AHEAD - 1)]);
        let line_end = match ahead[length..] {
            [b'\r', b'\n', ..] => 2,
            [b'\r' | b'\n', ..] => 1,
            _ => 0,
        };
        Ok((!ahead.is_empty()).then_some((length, start + length + line_end)))
    }
}

/// Whether lines of data are more than a few stray numbers. A column of cells is a case too.
pub fn holds_cases(text: &[u8], shapes: &Shapes) -> bool {
    let lone_cells = syntax::lines(text).filter_map(syntax::lone_token);
    syntax::lines(text).any(|line| kind(line, shapes) == Kind::Case)
        || lone_cells.filter(|token| token.len() == 1 && shapes.spell(token)).count() >= LONG_RUN
}

fn kind(line: &[u8], shapes: &Shapes) -> Kind {
    // Zero bytes could hide anything, and the reader refuses them.
    if line.contains(&0) {
        return Kind::Case;
    }
    if shapes.is_lone_answer(line) {
        let cells = syntax::lone_token(line).unwrap_or_default();
        let is_short_case = shapes
            .cells
            .iter()
            .any(|shape| shape.alphabet.spells(cells) && cells.len() >= shape.line);
        return if is_short_case { Kind::Case } else { Kind::Number };
    }
    let is_rule =
        |token: &[u8]| String::from_utf8_lossy(token).chars().all(|mark| RULE_MARKS.contains(mark));
    let is_blank = syntax::tokens(line).all(is_rule) && syntax::tokens(line).count() <= SPACED_RULE;
    let is_label = |token: &[u8]| syntax::is_number(token) && syntax::lone_token(line).is_none();
    if !is_blank && syntax::tokens(line).all(|token| shapes.spell(token) || is_label(token)) {
        return Kind::Case;
    }
    let likeness = Likeness::of(line, shapes);
    // A program has tables of numbers, and names such as `b[0]`.
    let is_code = line.contains(&b'=') || line.trim_ascii_start().starts_with(b"/");
    let is_case = !is_blank
        && (!is_code && likeness.is_like_a_case()
            || likeness.is_mostly_cell_tokens()
            || Likeness::of_labelled(line, shapes).holds_a_whole_case());
    match heading(line) {
        Some(Heading::Talk) => Kind::Heading(Heading::Talk),
        _ if is_case => Kind::Case,
        Some(Heading::Button) => Kind::Blank,
        Some(heading) => Kind::Heading(heading),
        None if is_blank => Kind::Blank,
        None => Kind::Prose,
    }
}

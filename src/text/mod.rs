//! The reader that all puzzles share. It streams, and its memory does not grow with the file.
//!
//! This file is the general reader: it knows every accepted form. The fast paths in `cells`,
//! `stencil` and `digits` recognise the common bytes sooner and stop at anything else.

mod bits;
mod buffer;
mod cells;
mod digits;
mod mistakes;
mod numbers;
mod preamble;
mod printable;
mod stencil;
pub mod syntax;
mod title;
mod tokens;

use std::io::{self, Read};

use fearless_simd::Level;

pub use bits::{Bits, low_bits, set_bits};
pub use cells::Alphabet;
pub use numbers::{Number, Numbers};
pub use preamble::Lead;
pub use printable::{counted, printable, shown};
pub use stencil::Stencil;
pub use tokens::Tokens;

use crate::puzzle::Error;
use buffer::Buffer;
use preamble::Skipped;
use syntax::{COMMENT, CTRL_Z};

/// The bytes that are in view past the cursor wherever the general reader stops.
const MARGIN: usize = 256;
/// How far ahead a title, a page heading or the puzzle is looked for.
const LOOK_AHEAD: usize = 64 << 10;

/// A cursor over a file's text that steps over everything that is not data.
pub struct Reader<'a> {
    buffer: Buffer<'a>,
    /// The cursor's line, from 1.
    line: u64,
    vectors: Option<Level>,
    skipped: Skipped,
    notes: Vec<String>,
}

/// A position that the cursor can return to while it is still in the buffer.
#[derive(Clone, Copy)]
pub struct Mark {
    offset: u64,
    line: u64,
}

/// What comes next on a line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    Data(u8),
    LineEnd,
    FileEnd,
}

impl<'a> Reader<'a> {
    pub fn new(input: impl Read + 'a, vectors: Option<Level>) -> Self {
        let buffer = Buffer::new(input);
        Self { buffer, line: 1, vectors, skipped: Skipped::default(), notes: Vec::new() }
    }

    /// Steps over separators and a comment, but stays on this line.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<Next, Error> {
        loop {
            self.buffer.want(MARGIN)?;
            let ahead = self.buffer.ahead();
            match ahead.first() {
                None => return Ok(Next::FileEnd),
                Some(b'\n' | b'\r') => return Ok(Next::LineEnd),
                Some(&COMMENT) => self.skip_comment()?,
                Some(&CTRL_Z) if self.is_final_ctrl_z() => return Ok(Next::FileEnd),
                Some(&byte) => match syntax::gap(ahead) {
                    0 => return Ok(Next::Data(byte)),
                    length => self.buffer.advance(length),
                },
            }
        }
    }

    /// Moves to the next byte of data, on any line. False if there is none.
    #[inline(always)]
    pub fn next_data(&mut self) -> Result<bool, Error> {
        loop {
            match self.peek()? {
                Next::Data(b'S' | b's') => return Ok(!self.is_at_sample_output()),
                Next::Data(_) => return Ok(true),
                Next::FileEnd => return Ok(false),
                Next::LineEnd => self.cross_line_end(),
            }
        }
    }

    /// The token at the cursor, clipped if it is very long.
    #[inline]
    pub fn token(&self) -> &[u8] {
        let ahead = self.buffer.ahead();
        let ahead = &ahead[..ahead.len().min(MARGIN / 2)];
        &ahead[..syntax::token_length(ahead)]
    }

    /// The tokens from the cursor to the end of its line, as far as they are in view.
    pub fn tokens_ahead(&self) -> impl Iterator<Item = &[u8]> {
        syntax::tokens(self.buffer.ahead())
    }

    /// The text from the cursor on, without moving it.
    pub fn look_ahead(&mut self) -> io::Result<&[u8]> {
        self.buffer.want(LOOK_AHEAD)?;
        let ahead = self.buffer.ahead();
        Ok(&ahead[..ahead.len().min(LOOK_AHEAD)])
    }

    /// Whether the last line has been read and had no line end.
    pub fn ended_mid_line(&self) -> bool {
        let is_mid_line = |&byte: &u8| !syntax::is_line_end(byte);
        self.buffer.ahead().is_empty() && self.buffer.behind().last().is_some_and(is_mid_line)
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        Mark { offset: self.buffer.offset(), line: self.line }
    }

    pub fn line(&self) -> u64 {
        self.line
    }

    pub fn vectors(&self) -> Option<Level> {
        self.vectors
    }

    pub fn bytes_since(&self, mark: Mark) -> u64 {
        self.buffer.offset() - mark.offset
    }

    /// Records something that was skipped or unwrapped, for the user.
    pub fn note(&mut self, note: String) {
        self.notes.push(note);
    }

    pub fn take_notes(&mut self) -> Vec<String> {
        self.skipped.notes().chain(self.notes.drain(..)).collect()
    }

    fn rewind(&mut self, mark: Mark) -> bool {
        let is_in_view = self.buffer.seek(mark.offset);
        if is_in_view {
            self.line = mark.line;
        }
        is_in_view
    }

    #[inline(always)]
    fn cross_line_end(&mut self) {
        let completes_crlf = self.buffer.ahead().first() == Some(&b'\n')
            && self.buffer.behind().last() == Some(&b'\r');
        self.line += u64::from(!completes_crlf);
        self.buffer.advance(1);
    }

    fn skip_comment(&mut self) -> Result<(), Error> {
        self.skipped.comments += 1;
        self.skip_rest_of_line()
    }

    fn skip_rest_of_line(&mut self) -> Result<(), Error> {
        loop {
            self.buffer.want(MARGIN)?;
            let ahead = self.buffer.ahead();
            let length = syntax::line_length(ahead);
            let found_end = length < ahead.len();
            self.buffer.advance(length);
            match self.buffer.behind().last() {
                _ if found_end => return Ok(()),
                // Space that was reserved and never filled must not pass as a comment.
                Some(0) if length == 0 => return Err(self.zero_bytes().into()),
                _ if length == 0 => return Ok(()),
                _ => {}
            }
        }
    }

    fn is_final_ctrl_z(&self) -> bool {
        let is_padding = |byte: &u8| *byte == CTRL_Z || byte.is_ascii_whitespace();
        self.buffer.is_exhausted() && self.buffer.ahead().iter().all(is_padding)
    }

    fn is_at_sample_output(&self) -> bool {
        let behind = self.buffer.behind();
        let line = &behind[memchr::memrchr2(b'\n', b'\r', behind).map_or(0, |end| end + 1)..];
        self.skipped.sample_input.is_some()
            && syntax::tokens(line).next().is_none()
            && syntax::ends_sample(self.buffer.ahead())
    }
}

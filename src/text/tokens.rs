//! Reads any text token by token, decoded and separated like a puzzle file.

use std::io::Read;

use super::{Error, MARGIN, Reader, syntax};

/// The tokens of a file of answers.
pub struct Tokens<'a>(Reader<'a>);

impl<'a> Tokens<'a> {
    /// Starts at the beginning of `input`.
    pub fn new(input: impl Read + 'a) -> Self {
        Self(Reader::new(input, None))
    }

    /// The next token, or `None` at the end.
    pub fn next_token(&mut self) -> Result<Option<&[u8]>, Error> {
        if !self.0.next_data()? {
            return Ok(None);
        }
        let length = self.0.token().len();
        self.0.buffer.advance(length);
        let behind = self.0.buffer.behind();
        Ok(Some(&behind[behind.len() - length..]))
    }

    /// Skips `lines`, which end in a line end, if they are exactly what comes next.
    pub fn skip_exactly(&mut self, lines: &[u8]) -> Result<bool, Error> {
        debug_assert!(lines.last().is_none_or(|&byte| syntax::is_line_end(byte)));
        self.0.next_data()?;
        self.0.buffer.want(lines.len() + MARGIN)?;
        let is_next = self.0.buffer.ahead().starts_with(lines);
        if is_next {
            self.0.buffer.advance(lines.len());
        }
        Ok(is_next)
    }
}

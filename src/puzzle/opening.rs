//! The first lines of data, which tell the puzzle.

use std::io;

use crate::text::{Reader, Spot, syntax};

/// A longer token cannot be a count, and might not fit in 64 bits.
const MOST_COUNT_DIGITS: usize = 18;

/// A number alone on the first line of data: usually the count of cases.
pub struct LoneNumber {
    pub digits: String,
    pub value: u64,
    pub spot: Spot,
}

impl LoneNumber {
    /// Takes the line at the cursor if it is one number.
    pub fn take(reader: &mut Reader) -> io::Result<Option<Self>> {
        let token = reader.token();
        let is_number = token.len() <= MOST_COUNT_DIGITS && syntax::is_number(token);
        if !is_number || !reader.is_at_lone_token()? {
            return Ok(None);
        }
        let digits = String::from_utf8_lossy(reader.token()).into_owned();
        let (value, spot) = (digits.parse().unwrap_or(u64::MAX), reader.token_spot());
        reader.skip_token();
        Ok(Some(Self { digits, value, spot }))
    }
}

/// The first tokens of data.
pub struct Opening<'a> {
    /// The tokens, from the very first.
    pub tokens: Vec<&'a [u8]>,
    /// The first line is a number alone.
    pub starts_with_lone_number: bool,
    /// The index in `tokens` at which each line ends.
    line_ends: Vec<usize>,
}

impl<'a> Opening<'a> {
    /// Several rows, or a whole board of up to 64 cells with its count.
    const MOST_TOKENS: usize = 128;

    pub fn new(first_number: Option<&'a LoneNumber>, ahead: &'a [u8]) -> Self {
        let mut tokens = Vec::with_capacity(Self::MOST_TOKENS);
        let mut line_ends = Vec::new();
        // Space that is reserved but not yet filled says nothing.
        let ahead = &ahead[..memchr::memchr(0, ahead).unwrap_or(ahead.len())];
        let first_line = first_number.map(|number| number.digits.as_bytes());
        for line in first_line.into_iter().chain(syntax::lines(ahead)) {
            let before = tokens.len();
            tokens.extend(syntax::tokens(line).take(Self::MOST_TOKENS - before));
            if tokens.len() > before {
                line_ends.push(tokens.len());
            }
            if tokens.len() == Self::MOST_TOKENS {
                break;
            }
        }
        Self { tokens, starts_with_lone_number: first_number.is_some(), line_ends }
    }

    /// The tokens of a line of data, from 0.
    pub fn line(&self, index: usize) -> &[&'a [u8]] {
        let start = index.checked_sub(1).and_then(|previous| self.line_ends.get(previous));
        let end = self.line_ends.get(index);
        end.map_or(&[], |&end| &self.tokens[start.copied().unwrap_or(0)..end])
    }

    /// The first line that cannot be a count.
    pub fn first_case_line(&self) -> &[&'a [u8]] {
        self.line(usize::from(self.starts_with_lone_number))
    }
}

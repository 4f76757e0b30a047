//! Reads a file as one stream of numbers, and can say afterwards where one of them was.

use std::io;

use bytemuck::{Pod, Zeroable};
use fearless_simd::dispatch;

use super::fast::digits::{self, STARTS_LINE};
use super::reader::{LOOK_AHEAD, MARGIN, Mark, Reader};
use super::spot::Spot;
use super::syntax;

const BATCH: usize = 1024;
const MOST_DIGITS: usize = 32;

/// A token, and whether it starts its line. What is no usable number has a value beyond every
/// limit, so that a range check is the only check on the fast path.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Number(u32);

impl Number {
    pub const TOO_LARGE: u32 = STARTS_LINE - 3;
    pub const NOT_A_NUMBER: u32 = STARTS_LINE - 2;
    /// There is no more data, or [`Numbers::take_failure`] says why none could be read.
    pub const END: u32 = STARTS_LINE - 1;

    #[inline(always)]
    pub fn value(self) -> u32 {
        self.0 & !STARTS_LINE
    }

    #[inline(always)]
    pub fn starts_line(self) -> bool {
        self.0 & STARTS_LINE != 0
    }
}

/// The numbers of a file, converted a batch at a time.
pub struct Numbers<'r, 'a> {
    reader: &'r mut Reader<'a>,
    batch: [u32; BATCH],
    /// `batch[next..len]` is unread.
    next: usize,
    len: usize,
    /// The end of the token before this batch.
    before: Mark,
    /// Where the general reader can start to find this batch's tokens again.
    start: Mark,
    /// The line of the last token that was converted, or 0 before the first.
    line: u64,
    failure: Option<io::Error>,
}

impl<'r, 'a> Numbers<'r, 'a> {
    /// The cursor is on the first token of a line.
    pub fn new(reader: &'r mut Reader<'a>) -> Self {
        let start = reader.mark();
        let batch = [0; BATCH];
        Self { reader, batch, next: 0, len: 0, before: start, start, line: 0, failure: None }
    }

    /// The unread numbers of this batch: at least one.
    #[inline]
    pub fn pending(&mut self) -> &[Number] {
        if self.next == self.len {
            self.refill();
        }
        bytemuck::cast_slice(&self.batch[self.next..self.len])
    }

    #[inline]
    pub fn skip(&mut self, count: usize) {
        self.next += count;
    }

    #[inline]
    pub fn next(&mut self) -> Number {
        let number = self.pending()[0];
        self.skip(1);
        number
    }

    /// Why the last token was [`Number::END`], if the data did not simply end.
    pub fn take_failure(&mut self) -> Option<io::Error> {
        self.failure.take()
    }

    /// Whether at least `count` more bytes exist. They are read, so that a pipe can tell too.
    pub fn has_bytes(&mut self, count: usize) -> io::Result<bool> {
        let end = self.reader.mark();
        // Reading from the batch's start keeps its tokens in view.
        self.reader.rewind(self.start);
        self.reader.buffer.want(count.max((end.offset - self.start.offset) as usize + MARGIN))?;
        let has_bytes = self.reader.buffer.ahead().len() >= count;
        self.reader.rewind(end);
        Ok(has_bytes)
    }

    /// Puts the cursor on the last token, to refuse it. No more numbers can be read.
    pub fn last(&mut self) -> &Reader<'a> {
        self.seek(self.next.saturating_sub(1));
        self.reader
    }

    /// The line of the last token, and how many tokens it holds from that one on.
    pub fn last_line(&mut self) -> (Spot, usize) {
        // Without it the count would depend on where the buffer happens to end.
        if let Err(failure) = self.has_bytes(2 * LOOK_AHEAD) {
            self.failure = Some(failure);
        }
        let end = self.reader.mark();
        let reader = self.last();
        let ahead = reader.buffer.ahead();
        let tokens = syntax::tokens(&ahead[..ahead.len().min(LOOK_AHEAD)]).count();
        let line = (reader.line_spot(), tokens);
        self.reader.rewind(end);
        line
    }

    /// The line of the token before the last.
    pub fn previous_line(&mut self) -> Spot {
        let end = self.reader.mark();
        let is_in_view = match self.next.checked_sub(2) {
            Some(index) => {
                let is_in_view = self.seek(index);
                // Stand after the token, as `before` does, so that the line is clipped alike.
                self.reader.skip_token();
                is_in_view
            }
            None => self.reader.rewind(self.before),
        };
        let gone = Spot { line: self.before.line, excerpt: None };
        let spot = if is_in_view { self.reader.line_spot() } else { gone };
        self.reader.rewind(end);
        spot
    }

    fn seek(&mut self, index: usize) -> bool {
        let is_in_view = self.reader.rewind(self.start);
        for _ in 0..index {
            let _ = self.reader.next_data();
            self.reader.skip_token();
        }
        let _ = self.reader.next_data();
        is_in_view
    }

    #[inline(never)]
    fn refill(&mut self) {
        self.before = self.reader.mark();
        self.next = 0;
        self.len = if self.line == self.reader.line { self.convert_plain() } else { 0 };
        if self.len == 0 {
            self.batch[0] = self.read_one().unwrap_or_else(|failure| {
                self.failure = Some(failure);
                Number::END | STARTS_LINE
            });
            self.len = 1;
        }
        self.line = self.reader.line;
    }

    fn convert_plain(&mut self) -> usize {
        let Some(level) = self.reader.vectors else { return 0 };
        let buffer = &mut self.reader.buffer;
        // With the margin kept, finding a token again never slides the buffer.
        let kept = if buffer.is_exhausted() { 0 } else { MARGIN };
        let text = &buffer.ahead()[..buffer.ahead().len().saturating_sub(kept)];
        let batch = &mut self.batch;
        let converted = dispatch!(level, simd => digits::convert(simd, text, batch));
        self.start = self.before;
        buffer.advance(converted.bytes);
        self.reader.line += converted.lines;
        converted.numbers
    }

    fn read_one(&mut self) -> io::Result<u32> {
        let has_data = self.reader.next_data()?;
        self.start = self.reader.mark();
        if !has_data {
            return Ok(Number::END | STARTS_LINE);
        }
        let token = self.reader.token();
        let flag = if self.reader.line == self.line { 0 } else { STARTS_LINE };
        let value = value_of(token);
        self.reader.buffer.advance(token.len());
        Ok(value | flag)
    }
}

fn value_of(token: &[u8]) -> u32 {
    if !syntax::is_number(token) {
        return Number::NOT_A_NUMBER;
    }
    // A token this long may have been clipped, so even zeros cannot be trusted.
    let start = if token.len() > MOST_DIGITS { Number::TOO_LARGE } else { 0 };
    token.iter().fold(start, |value, digit| {
        value.saturating_mul(10).saturating_add((digit - b'0').into()).min(Number::TOO_LARGE)
    })
}

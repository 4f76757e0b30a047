//! A window that slides over the decoded input.

use std::io::{self, Read};

/// The bytes kept behind the cursor, so that a refusal can show its line.
const HISTORY: usize = 512;
/// Small enough that a tiny file costs little to set up for.
const FIRST_SIZE: usize = 4 << 10;
/// Large enough to make system calls rare, and small enough to stay in the cache.
const USUAL_SIZE: usize = 128 << 10;

/// Always fills completely, so nothing above it depends on how the source splits its reads.
pub struct Buffer<'a> {
    source: Box<dyn Read + 'a>,
    bytes: Vec<u8>,
    /// `bytes[at..end]` is unread.
    at: usize,
    end: usize,
    /// The offset in the input of `bytes[0]`.
    origin: u64,
    exhausted: bool,
}

impl<'a> Buffer<'a> {
    pub fn new(input: impl Read + 'a) -> Self {
        let source = Box::new(input);
        Self { source, bytes: Vec::new(), at: 0, end: 0, origin: 0, exhausted: false }
    }

    #[inline(always)]
    pub fn ahead(&self) -> &[u8] {
        &self.bytes[self.at..self.end]
    }

    #[inline]
    pub fn behind(&self) -> &[u8] {
        &self.bytes[..self.at]
    }

    /// Whether [`Self::ahead`] is all that is left.
    #[inline]
    pub fn is_exhausted(&self) -> bool {
        self.exhausted
    }

    #[inline(always)]
    pub fn advance(&mut self, count: usize) {
        self.at += count;
    }

    #[inline]
    pub fn offset(&self) -> u64 {
        self.origin + self.at as u64
    }

    /// Moves the cursor to an offset that it has been at. False if that has slid out of the window.
    pub fn seek(&mut self, offset: u64) -> bool {
        offset.checked_sub(self.origin).map(|at| self.at = at as usize).is_some()
    }

    /// Makes `count` bytes available, or all that are left.
    #[inline(always)]
    pub fn want(&mut self, count: usize) -> io::Result<()> {
        if self.end - self.at >= count || self.exhausted { Ok(()) } else { self.refill(count) }
    }

    #[cold]
    fn refill(&mut self, count: usize) -> io::Result<()> {
        let dropped = self.at.saturating_sub(HISTORY);
        self.bytes.copy_within(dropped..self.end, 0);
        self.origin += dropped as u64;
        self.at -= dropped;
        self.end -= dropped;
        let size = USUAL_SIZE.max(self.at + count);
        self.bytes.truncate(size);
        while self.end < size && !self.exhausted {
            if self.end == self.bytes.len() {
                // Grow only as bytes arrive: `count` may be a number that the file merely claims.
                let grown = (self.end * 2).clamp(FIRST_SIZE, size);
                self.bytes.try_reserve_exact(grown - self.end)?;
                self.bytes.resize(grown, 0);
            }
            match self.source.read(&mut self.bytes[self.end..]) {
                Ok(0) => self.exhausted = true,
                Ok(read) => self.end += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

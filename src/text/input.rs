//! Where a file's bytes come from.

use std::io::{self, Read};
use std::ops::Range;

pub enum Input<'a> {
    /// Can only be read in order.
    Stream(Box<dyn Read + 'a>),
    File(SharedFile<'a>),
}

/// Reads at an offset, as `pread` does.
pub type ReadAt<'a> = &'a (dyn Fn(&mut [u8], u64) -> io::Result<usize> + Sync);

/// A file that several threads can read at once. It is not mapped, since a sender that truncated
/// it would then kill the process.
#[derive(Clone, Copy)]
pub struct SharedFile<'a> {
    pub read_at: ReadAt<'a>,
    /// The bytes that a thread takes on at a time.
    pub part_size: usize,
}

impl<'a> SharedFile<'a> {
    pub(super) fn stretch(self, offsets: Range<u64>) -> impl Read + 'a {
        let length = offsets.end - offsets.start;
        Onwards { read_at: self.read_at, offset: offsets.start }.take(length)
    }

    /// The bytes from `offset` on: `length` of them, or all that there are.
    pub(super) fn bytes_at(self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length);
        self.stretch(offset..offset + length as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

struct Onwards<'a> {
    read_at: ReadAt<'a>,
    offset: u64,
}

impl Read for Onwards<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = (self.read_at)(bytes, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}

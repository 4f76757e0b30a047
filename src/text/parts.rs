//! Spreads a large file over the idle cores.
//!
//! The text ahead is cut at lines where a case seems to begin, and each part gets a reader of its
//! own. The first part does begin with a case. If it also ends with a whole one, then so does the
//! second begin, and so on. At the first part that is in any doubt, the one main reader takes over
//! again. So a wrong cut costs only time, and every refusal comes from that reader.

use std::io;
use std::ops::Range;

use super::buffer::Buffer;
use super::in_order::in_order;
use super::input::SharedFile;
use super::reader::{Progress, Reader};
use super::syntax;
use crate::resources::Resources;

/// The bytes that are first looked through for a cut. Most cases are shorter.
const FIRST_SEARCH: usize = 4 << 10;

/// Where a case seems to begin.
#[derive(Clone, Copy)]
pub enum Cut {
    /// At a line that is a multiple of so many bytes on, as it is if all cases are spelt alike.
    EveryBytes(u64),
    /// At a line that holds one number.
    AtLoneNumber,
}

/// Decides when a file is next worth sharing out.
pub struct Splitter<'a> {
    resources: &'a Resources,
    next_try: u64,
    /// The bytes to read alone after a part that failed. Each failure doubles it.
    pause: u64,
}

impl<'a> Splitter<'a> {
    pub fn new(reader: &Reader, resources: &'a Resources) -> Self {
        let can_split = reader.buffer.file().is_some() && resources.has_several_cores();
        Self { resources, next_try: if can_split { 0 } else { u64::MAX }, pause: 0 }
    }

    #[inline(always)]
    pub fn is_due(&self, offset: u64) -> bool {
        offset >= self.next_try
    }

    /// Reads parts with `read` on all idle cores, and moves `reader`, which is at the start of a
    /// case, past those that `accept` takes. `accept` sees them in order. The last part of the file
    /// is always left to `reader`.
    pub fn read<T: Send>(
        &mut self,
        reader: &mut Reader,
        cut: Cut,
        read: impl Fn(&mut Reader) -> Option<T> + Sync,
        mut accept: impl FnMut(T) -> io::Result<bool>,
    ) -> io::Result<()> {
        let Some(file) = reader.buffer.file() else { return Ok(()) };
        let vectors = reader.vectors;
        let read_part = |offsets: Range<u64>| {
            let mut reader = Reader::new(Buffer::of_part(file, offsets.clone()), 0, vectors);
            let result = read(&mut reader)?;
            (reader.buffer.offset() == offsets.end).then(|| (result, reader.progress()))
        };
        let mut done = Progress { offset: reader.buffer.offset(), lines: 0, comments: 0 };
        in_order(self.resources, Cuts::new(reader, file, cut), read_part, |part| {
            let Some((result, progress)) = part else { return Ok(false) };
            let is_accepted = accept(result)?;
            if is_accepted {
                done.offset = progress.offset;
                done.lines += progress.lines;
                done.comments += progress.comments;
            }
            Ok(is_accepted)
        })?;
        self.pause = (self.pause * 2).max(2 * file.part_size as u64);
        self.next_try = done.offset + self.pause;
        reader.catch_up(file, done)
    }
}

/// The offsets of each part.
struct Cuts<'a> {
    file: SharedFile<'a>,
    cut: Cut,
    start: u64,
    /// The start of the line that the part starts on.
    line_start: u64,
}

impl<'a> Cuts<'a> {
    fn new(reader: &Reader, file: SharedFile<'a>, cut: Cut) -> Self {
        let (start, behind) = (reader.buffer.offset(), reader.buffer.behind());
        let indent = behind.iter().rev().take_while(|&&byte| !syntax::is_line_end(byte)).count();
        Self { file, cut, start, line_start: start - indent as u64 }
    }

    /// The first line that starts at `offset` or within `reach` bytes of it, and may start a case.
    fn first_cut(&self, offset: u64, reach: usize) -> Option<u64> {
        // A failure to read is left for the main reader to meet.
        let text = self.file.bytes_at(offset - 1, reach).ok()?;
        let mut line_ends = memchr::memchr_iter(b'\n', &text);
        let mut start = line_ends.next()? + 1;
        for end in line_ends {
            let line = text[start..end].trim_ascii();
            if matches!(self.cut, Cut::EveryBytes(_)) || !line.is_empty() && syntax::is_number(line)
            {
                return Some(offset - 1 + start as u64);
            }
            start = end + 1;
        }
        None
    }
}

impl Iterator for Cuts<'_> {
    type Item = Range<u64>;

    fn next(&mut self) -> Option<Range<u64>> {
        let size = self.file.part_size;
        let step = match self.cut {
            Cut::EveryBytes(length) => (size as u64).next_multiple_of(length.max(1)),
            Cut::AtLoneNumber => size as u64,
        };
        let least = (self.line_start + step).max(self.start + 1);
        let mut reaches =
            std::iter::successors(Some(FIRST_SEARCH), |reach| (*reach < size).then_some(reach * 4));
        let end = reaches.find_map(|reach| self.first_cut(least, reach))?;
        self.line_start = end;
        Some(std::mem::replace(&mut self.start, end)..end)
    }
}

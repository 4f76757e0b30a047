//! Reads a line of cells.

use std::io;

use fearless_simd::dispatch;

use super::bits::Bits;
use super::fast::run::scan;
use super::reader::{Next, Reader};
use super::shape::Alphabet;

impl Reader<'_> {
    /// Appends this line's cells to `cells` and returns how many it has. Far past `most` cells in
    /// all, they are only counted. `None` means that the cursor is on something that is no cell.
    #[inline(always)]
    pub fn line_of_cells(
        &mut self,
        alphabet: Alphabet,
        cells: &mut Bits,
        most: usize,
    ) -> io::Result<Option<usize>> {
        let mut count = 0;
        loop {
            if let Some(level) = self.vectors {
                let ahead = self.buffer.ahead();
                let run = dispatch!(level, simd => scan(simd, ahead, alphabet));
                self.buffer.advance(run.bytes as usize);
                count += run.cells as usize;
                if cells.len() <= most {
                    cells.push(run.bits, run.cells as usize);
                }
            }
            let is_set = match self.peek()? {
                Next::LineEnd | Next::FileEnd => return Ok(Some(count)),
                Next::Data(byte) => alphabet.cell(byte),
            };
            let Some(is_set) = is_set else { return Ok(None) };
            self.buffer.advance(1);
            count += 1;
            if cells.len() <= most {
                cells.push(is_set.into(), 1);
            }
        }
    }
}

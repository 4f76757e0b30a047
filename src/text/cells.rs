//! Reads a line of bowls or pieces.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, mask8x64, u8x64};

use super::{Bits, Error, Next, Reader, low_bits, syntax};

/// The most windows of 64 bytes in one run, so that its length fits its field.
const MOST_WINDOWS: usize = 1024;

/// The two symbols of a puzzle's cells.
#[derive(Clone, Copy)]
pub struct Alphabet {
    pub(super) clear: u8,
    pub(super) set: u8,
    /// The bit that turns a capital into its small letter, or 0 for digits.
    pub(super) fold: u8,
}

impl Alphabet {
    pub const DIGITS: Self = Self { clear: b'0', set: b'1', fold: 0 };
    pub const COLOURS: Self = Self { clear: b'w', set: b'b', fold: 0x20 };

    /// The state of the cell that `byte` spells, if it spells one.
    #[inline(always)]
    pub fn cell(self, byte: u8) -> Option<bool> {
        let folded = byte | self.fold;
        (folded == self.clear || folded == self.set).then_some(folded == self.set)
    }

    /// How many of the bytes spell a cell.
    pub fn count(self, bytes: &[u8]) -> usize {
        bytes.iter().filter(|&&byte| self.cell(byte).is_some()).count()
    }

    pub fn spells(self, token: &[u8]) -> bool {
        token.iter().all(|&byte| self.cell(byte).is_some())
    }
}

impl Reader<'_> {
    /// Appends this line's cells to `cells` and returns how many it has. Far past `most` cells in
    /// all, they are only counted. `None` means that the cursor is on something that is no cell.
    #[inline(always)]
    pub fn line_of_cells(
        &mut self,
        alphabet: Alphabet,
        cells: &mut Bits,
        most: usize,
    ) -> Result<Option<usize>, Error> {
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

/// The cells and common separators that a text starts with: up to 64 cells.
#[derive(Default)]
struct Run {
    bits: u64,
    cells: u32,
    bytes: u32,
}

#[inline(always)]
fn scan<S: Simd>(simd: S, text: &[u8], alphabet: Alphabet) -> Run {
    let mut run = Run::default();
    for window in text.as_chunks().0.iter().take(MOST_WINDOWS) {
        let bytes = u8x64::load_array_ref(simd, window);
        let folded = bytes | alphabet.fold;
        let cells = (folded.simd_eq(alphabet.clear) | folded.simd_eq(alphabet.set)).to_bitmask();
        let length = (cells | syntax::separator_bits(bytes)).trailing_ones();
        let cells = cells & low_bits(length as usize);
        if run.cells + cells.count_ones() > 64 {
            break;
        }
        let packed = folded.compress(mask8x64::from_bitmask(simd, cells));
        run.bits |= packed.simd_eq(alphabet.set).to_bitmask().unbounded_shl(run.cells);
        run.cells += cells.count_ones();
        if length < 64 {
            run.bytes += length;
            break;
        }
        run.bytes += 64;
    }
    run
}

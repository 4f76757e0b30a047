//! Recognises a case that is spelt exactly like an earlier one, apart from its cells' states.
//!
//! The stencil is cut from bytes that the general reader has accepted, so it knows no rule of its
//! own, and serves any regular form: CRLF, commas, capitals, blank lines between boards.

use std::io;

use fearless_simd::prelude::*;
use fearless_simd::{Level, u8x64};

use super::{Alphabet, MARGIN, Mark, Reader, low_bits, syntax};

/// The bytes from the start of one case to the start of the next, if there are 64 or fewer.
pub struct Stencil {
    pub level: Level,
    /// The number of cells in a case.
    pub cells: usize,
    /// The case with every cell clear, and with every cell set, both folded.
    clear: [u8; 64],
    set: [u8; 64],
    /// The alphabet's fold at each cell, and 0 elsewhere.
    fold: [u8; 64],
    /// Where each cell is.
    places: [u8; 64],
    set_symbol: u8,
    length: usize,
    lines: u64,
}

impl Reader<'_> {
    /// The stencil of the case that began at `start`. The cursor is at the start of the next.
    pub fn stencil_since(&self, start: Mark, alphabet: Alphabet) -> Option<Stencil> {
        let behind = self.buffer.behind();
        let length = usize::try_from(self.bytes_since(start)).ok()?;
        let spelling = &behind[behind.len().checked_sub(length)?..];
        if length > 64 || self.line == start.line || spelling.contains(&syntax::COMMENT) {
            return None;
        }
        let mut stencil = Stencil {
            level: self.vectors?,
            cells: 0,
            clear: [0; 64],
            set: [0; 64],
            fold: [0; 64],
            places: [0; 64],
            set_symbol: alphabet.set,
            length,
            lines: self.line - start.line,
        };
        for (at, &byte) in spelling.iter().enumerate() {
            (stencil.clear[at], stencil.set[at]) = (byte, byte);
            if alphabet.cell(byte).is_some() {
                (stencil.clear[at], stencil.set[at]) = (alphabet.clear, alphabet.set);
                stencil.fold[at] = alphabet.fold;
                stencil.places[stencil.cells] = at as u8;
                stencil.cells += 1;
            }
        }
        Some(stencil)
    }

    /// Reads cases into `words` while they fit the stencil, and returns how many did.
    #[inline(always)]
    pub fn repeats<S: Simd>(
        &mut self,
        simd: S,
        stencil: &Stencil,
        words: &mut [u64],
    ) -> io::Result<usize> {
        self.buffer.want(MARGIN)?;
        let clear = u8x64::load_array_ref(simd, &stencil.clear);
        let set = u8x64::load_array_ref(simd, &stencil.set);
        let fold = u8x64::load_array_ref(simd, &stencil.fold);
        let places = u8x64::load_array_ref(simd, &stencil.places);
        let (spelling_bits, cell_bits) = (low_bits(stencil.length), low_bits(stencil.cells));
        let mut ahead = self.buffer.ahead();
        let mut matched = 0;
        while let (Some(word), Some(window)) = (words.get_mut(matched), ahead.first_chunk()) {
            let bytes = u8x64::load_array_ref(simd, window) | fold;
            if (bytes.simd_ne(clear) & bytes.simd_ne(set)).to_bitmask() & spelling_bits != 0 {
                break;
            }
            *word = bytes.swizzle_dyn(places).simd_eq(stencil.set_symbol).to_bitmask() & cell_bits;
            ahead = &ahead[stencil.length..];
            matched += 1;
        }
        self.buffer.advance(matched * stencil.length);
        self.line += matched as u64 * stencil.lines;
        Ok(matched)
    }
}

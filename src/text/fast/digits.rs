//! Converts plain numbers 64 bytes at a time.
//!
//! A window starts just after a token and is used up to the end of its last whole token, so no
//! number and no CRLF is ever split between two. Each mask has one bit a byte:
//!
//! ```text
//! text         ,12,7⏎305,9
//! digits       .11.1.111.1
//! lasts        ..1.1...1..     a digit before a gap, so the unfinished 9 is left
//! starts_line  ......1....
//! ```
//!
//! Each number then gets four byte lanes, which fetch its digits from the last one back: 305 is
//! `5 0 3 ⏎`, and all from the first gap on is cleared. They are summed in pairs, as 5 and 3, and those as 5 + 100 × 3.

use fearless_simd::prelude::*;
use fearless_simd::{i16x32, i32x16, mask8x64, u8x64, u16x32, u32x16};

use crate::text::bits::low_bits;
use crate::text::number::STARTS_LINE;
use crate::text::syntax;

/// The top bit of a lane, which becomes [`STARTS_LINE`] once four lanes are one number.
const LANE_STARTS_LINE: u8 = 0x80;
/// The most numbers in a window, and so the room that `numbers` must have to spare.
const WINDOW_NUMBERS: usize = 32;

/// How much of the text [`convert`] understood.
#[derive(Default)]
pub struct Converted {
    pub numbers: usize,
    pub bytes: usize,
    pub lines: u64,
}

/// Fills `numbers` from `text` until either runs out or the text holds anything but numbers of
/// up to 8 digits, common separators and line ends.
#[inline(always)]
pub fn convert<S: Simd>(simd: S, text: &[u8], numbers: &mut [u32]) -> Converted {
    let lanes = u8x64::from_fn(simd, |lane| lane as u8);
    let mut done = Converted::default();
    while let (Some(window), Some(slots)) = (
        text[done.bytes..].first_chunk(),
        numbers[done.numbers..].first_chunk_mut::<WINDOW_NUMBERS>(),
    ) {
        let bytes = u8x64::load_array_ref(simd, window);
        let values = bytes - b'0';
        let digits = values.simd_lt(10).to_bitmask();
        let (cr, lf) = (bytes.simd_eq(b'\r').to_bitmask(), bytes.simd_eq(b'\n').to_bitmask());
        let gaps = syntax::separator_bits(bytes) | cr | lf;
        let mut lasts = digits & gaps >> 1;
        let five_in_a_row = digits & digits << 1 & digits << 2 & digits << 3 & digits << 4;
        // Two such runs, four places apart, are nine digits.
        let unknown = !(digits | gaps) | five_in_a_row & five_in_a_row << 4;
        if unknown != 0 {
            lasts &= low_bits(unknown.trailing_zeros() as usize);
        }
        if lasts == 0 {
            break;
        }
        let used = u64::MAX >> lasts.leading_zeros();
        // The carry of this sum runs from a line end, across the gap, into the next digit.
        let starts_line = (!digits).wrapping_add(cr | lf) & digits;
        // And this one runs on across the digits, to the gap after them.
        let is_flagged = mask8x64::from_bitmask(simd, digits.wrapping_add(starts_line) >> 1);
        let flagged = is_flagged.select(lanes | LANE_STARTS_LINE, lanes);
        let tokens = Tokens {
            values,
            lasts: flagged.compress(mask8x64::from_bitmask(simd, lasts)),
            are_long: five_in_a_row != 0,
        };
        let count = lasts.count_ones() as usize;
        tokens.sixteen(simd, 0).store_slice(&mut slots[..16]);
        if count > 16 {
            tokens.sixteen(simd, 16).store_slice(&mut slots[16..]);
        }
        done.numbers += count;
        done.bytes += 64 - lasts.leading_zeros() as usize;
        done.lines += u64::from(((cr | lf & !(cr << 1)) & used).count_ones());
    }
    done
}

/// The numbers in one window.
struct Tokens<S: Simd> {
    /// The value of each byte as a digit.
    values: u8x64<S>,
    /// Where each token's last digit is, with the top bit set if the token starts a line.
    lasts: u8x64<S>,
    /// Some token has more than four digits.
    are_long: bool,
}

impl<S: Simd> Tokens<S> {
    /// The sixteen numbers from index `from`, each worked out in four byte lanes.
    #[inline(always)]
    fn sixteen(&self, simd: S, from: u8) -> u32x16<S> {
        let spread = u8x64::from_fn(simd, |lane| lane as u8 / 4) + from;
        let lasts = self.lasts.swizzle_dyn(spread);
        let (mut numbers, has_ended) = self.four_digits(simd, lasts, 0, u32x16::splat(simd, 0));
        if self.are_long {
            numbers += self.four_digits(simd, lasts, 4, has_ended).0 * 10_000;
        }
        numbers | lasts.bitcast::<u32x16<S>>() & STARTS_LINE
    }

    /// The value of the four digits that end `skip` places before each token's last, and all ones
    /// for each token that has no more. Those that `has_ended` marks so have none here either.
    #[inline(always)]
    fn four_digits(
        &self,
        simd: S,
        lasts: u8x64<S>,
        skip: u8,
        has_ended: u32x16<S>,
    ) -> (u32x16<S>, u32x16<S>) {
        let back = u8x64::from_fn(simd, |lane| lane as u8 % 4) + skip;
        let values = self.values.swizzle_dyn((lasts - back) & 63);
        let gaps = values.simd_lt(10).select(u8x64::splat(simd, 0), u8x64::splat(simd, u8::MAX));
        // What lies before a gap belongs to another token.
        let mut outside = gaps.bitcast::<u32x16<S>>() | has_ended;
        outside |= outside << 8;
        outside |= outside << 16;
        let pairs: u16x32<S> = (values.bitcast::<u32x16<S>>() & !outside).bitcast();
        let hundreds: i16x32<S> = ((pairs & 0xff) + (pairs >> 8) * 10).bitcast();
        let weights = i16x32::from_fn(simd, |lane| if lane % 2 == 0 { 1 } else { 100 });
        let has_ended = (outside.bitcast::<i32x16<S>>() >> 31).bitcast();
        (hundreds.pairwise_dot_product(weights).bitcast(), has_ended)
    }
}

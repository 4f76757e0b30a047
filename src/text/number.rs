//! One token of a file of numbers, in 32 bits.

use bytemuck::{Pod, Zeroable};

use super::syntax;

/// The bit that is set in a number that is the first on its line.
pub const STARTS_LINE: u32 = 1 << 31;
/// Far more than any label has, and fewer than a token is clipped to.
const MOST_DIGITS: usize = 32;

/// A token, and whether it starts its line. What is no usable number has a value beyond every
/// limit, so that a range check is the only check on the fast path.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Number(u32);

impl Number {
    pub const TOO_LARGE: u32 = STARTS_LINE - 3;
    pub const NOT_A_NUMBER: u32 = STARTS_LINE - 2;
    /// There is no more data, or `Numbers::take_failure` says why none could be read.
    pub const END: u32 = STARTS_LINE - 1;

    #[inline(always)]
    pub fn value(self) -> u32 {
        self.0 & !STARTS_LINE
    }

    /// Its value if [`Self::starts_line`] is as expected, and otherwise one beyond every limit.
    #[inline(always)]
    pub fn value_if_starts_line_is(self, expected: bool) -> u32 {
        if expected { self.0 ^ STARTS_LINE } else { self.0 }
    }

    #[inline(always)]
    pub fn starts_line(self) -> bool {
        self.0 & STARTS_LINE != 0
    }
}

pub fn value_of(token: &[u8]) -> u32 {
    if !syntax::is_number(token) {
        return Number::NOT_A_NUMBER;
    }
    // A token this long may have been clipped, so even zeros cannot be trusted.
    let start = if token.len() > MOST_DIGITS { Number::TOO_LARGE } else { 0 };
    token.iter().fold(start, |value, digit| {
        value.saturating_mul(10).saturating_add((digit - b'0').into()).min(Number::TOO_LARGE)
    })
}

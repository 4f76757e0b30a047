//! What separates tokens and lines, in every puzzle.

use std::collections::BTreeSet;

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x64};

pub const COMMENT: u8 = b'#';
pub const CTRL_Z: u8 = 0x1a;
/// The separators of one byte that the fast paths know. [`gap`] adds the rare ones.
const SEPARATORS: [u8; 6] = *b" \t,;\"'";
/// List brackets, inline code, curly quotes and the commas of Chinese.
const RARE_SEPARATORS: &str = "[](){}`‘’“”，、；";
/// Zero-width characters, and the byte order mark that is left where files were joined.
const INVISIBLE: &str = "\u{200b}\u{200c}\u{200d}\u{200e}\u{200f}\u{2060}\u{feff}";
/// As long as `javascript`.
const LONGEST_LANGUAGE: usize = 10;

#[inline(always)]
pub fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// The length of the separator that `bytes` starts with, or 0.
#[inline(always)]
pub fn gap(bytes: &[u8]) -> usize {
    match bytes.first() {
        Some(b'0'..=b'9' | b'a'..=b'z' | b'\n' | b'\r') | None => 0,
        Some(byte) if SEPARATORS.contains(byte) => 1,
        Some(_) => rare_gap(bytes),
    }
}

fn rare_gap(bytes: &[u8]) -> usize {
    let is_separator = |&character: &char| {
        character.is_whitespace()
            || RARE_SEPARATORS.contains(character)
            || INVISIBLE.contains(character)
    };
    match bytes {
        // Markdown's code fence, bold mark and quotation mark.
        [b'`', b'`', b'`', rest @ ..] | [b'~', b'~', b'~', rest @ ..] => 3 + language(rest).len(),
        [b'*', b'*', ..] | [b'>', b' ', ..] => 2,
        _ => first_character(bytes).filter(is_separator).map_or(0, char::len_utf8),
    }
}

/// The word that ends the line of a code fence, such as `text`. Four letters or more of only two
/// kinds are the start of a case.
fn language(after_fence: &[u8]) -> &[u8] {
    let near = &after_fence[..after_fence.len().min(LONGEST_LANGUAGE + 1)];
    let word = &near[..line_length(near)];
    let is_word = word.len() <= LONGEST_LANGUAGE
        && word.iter().all(|byte| byte.is_ascii_alphabetic() || *byte == b'+');
    let kinds = || word.iter().map(u8::to_ascii_lowercase).collect::<BTreeSet<u8>>().len();
    if is_word && (word.len() < 4 || kinds() > 2) { word } else { &[] }
}

pub fn is_number(token: &[u8]) -> bool {
    token.iter().all(u8::is_ascii_digit)
}

pub fn first_character(bytes: &[u8]) -> Option<char> {
    bytes[..bytes.len().min(4)].utf8_chunks().next()?.valid().chars().next()
}

/// A bit for each byte that is a common separator.
#[inline(always)]
pub fn separator_bits<S: Simd>(bytes: u8x64<S>) -> u64 {
    // No two have the same low four bits, so those pick the one to compare with.
    const BY_LOW_BITS: [u8; 16] = {
        let (mut table, mut index) = ([SEPARATORS[0]; 16], 1);
        while index < SEPARATORS.len() {
            table[SEPARATORS[index] as usize % 16] = SEPARATORS[index];
            index += 1;
        }
        table
    };
    let table = u8x64::block_splat(u8x16::load_array_ref(bytes.simd, &BY_LOW_BITS));
    table.swizzle_dyn_within_blocks(bytes & 15).simd_eq(bytes).to_bitmask()
}

/// The length of the token that `bytes` starts with.
#[inline]
pub fn token_length(bytes: &[u8]) -> usize {
    let ends_token = |at: usize| match bytes[at] {
        b'\n' | b'\r' | COMMENT => true,
        CTRL_Z => at > 0,
        _ => gap(&bytes[at..]) > 0,
    };
    (0..bytes.len()).find(|&at| ends_token(at)).unwrap_or(bytes.len())
}

/// The length of the line that `bytes` starts with.
#[inline]
pub fn line_length(bytes: &[u8]) -> usize {
    memchr::memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len())
}

/// Splits at every CR and LF, so CRLF also gives an empty line.
pub fn lines(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (line, rest) = bytes.split_at(line_length(bytes));
        let had_bytes = !bytes.is_empty();
        bytes = rest.get(1..).unwrap_or_default();
        had_bytes.then_some(line)
    })
}

/// The tokens up to the first comment or line end.
pub fn tokens(mut line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let tokens = std::iter::from_fn(move || {
        while let length @ 1.. = gap(line) {
            line = &line[length..];
        }
        let (token, rest) = line.split_at(token_length(line));
        line = rest;
        (!token.is_empty()).then_some(token)
    });
    tokens.filter(|token| *token != [CTRL_Z])
}

/// The token of a line that has just one.
pub fn lone_token(line: &[u8]) -> Option<&[u8]> {
    let mut tokens = tokens(line);
    tokens.next().filter(|_| tokens.next().is_none())
}

/// The number of line ends in `text`. A CRLF is one.
pub fn count_line_ends(text: &[u8]) -> u64 {
    let lone_crs = memchr::memchr_iter(b'\r', text).filter(|at| text.get(at + 1) != Some(&b'\n'));
    (memchr::memchr_iter(b'\n', text).count() + lone_crs.count()) as u64
}

/// The ASCII character that a full-width form, as an input method types it, stands for.
pub fn narrowed(character: char) -> char {
    match character {
        '！'..='～' => char::from((character as u32 - '！' as u32) as u8 + b'!'),
        _ => character,
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn vectors_find_the_common_separators_and_no_other_byte() {
        for byte in 0..=u8::MAX {
            let bits = dispatch!(Level::new(), simd => separator_bits(u8x64::splat(simd, byte)));
            assert_eq!(bits != 0, SEPARATORS.contains(&byte), "{byte}");
        }
    }
}

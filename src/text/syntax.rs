//! What separates tokens and lines, in every puzzle.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

pub const COMMENT: u8 = b'#';
pub const CTRL_Z: u8 = 0x1a;
/// The separators of one byte that the fast paths know. [`gap`] adds the rare ones.
const SEPARATORS: [u8; 6] = *b" \t,;\"'";

#[inline(always)]
pub fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// The length of the separator that `bytes` starts with, or 0.
#[inline(always)]
pub fn gap(bytes: &[u8]) -> usize {
    match bytes.first() {
        Some(b'0'..=b'z') if bytes[0] != b';' => 0,
        Some(byte) if SEPARATORS.contains(byte) => 1,
        Some(b'\n' | b'\r') | None => 0,
        Some(_) => rare_gap(bytes),
    }
}

fn rare_gap(bytes: &[u8]) -> usize {
    // A byte order mark is left inside a file that was joined from several.
    let is_space = |character: &char| character.is_whitespace() || *character == '\u{feff}';
    first_character(bytes).filter(is_space).map_or(0, char::len_utf8)
}

pub fn first_character(bytes: &[u8]) -> Option<char> {
    bytes[..bytes.len().min(4)].utf8_chunks().next()?.valid().chars().next()
}

/// A bit for each byte that is a common separator.
#[inline(always)]
pub fn separator_bits<S: Simd>(bytes: u8x64<S>) -> u64 {
    let mut found = bytes.simd_eq(SEPARATORS[0]);
    for &separator in &SEPARATORS[1..] {
        found |= bytes.simd_eq(separator);
    }
    found.to_bitmask()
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

/// Whether the line says only `Sample Input`.
pub fn starts_sample(line: &[u8]) -> bool {
    is_sample_heading(line, b"input")
}

/// Whether the line says only `Sample Output`.
pub fn ends_sample(line: &[u8]) -> bool {
    is_sample_heading(line, b"output")
}

fn is_sample_heading(line: &[u8], noun: &[u8]) -> bool {
    let mut words = tokens(line).map(|word| word.strip_suffix(b":").unwrap_or(word));
    let mut next_is =
        |wanted: &[u8]| words.next().is_some_and(|word| word.eq_ignore_ascii_case(wanted));
    next_is(b"sample") && next_is(noun) && words.next().is_none()
}

/// The ASCII character that a full-width form, as an input method types it, stands for.
pub fn narrowed(character: char) -> char {
    match character {
        '！'..='～' => char::from((character as u32 - '！' as u32) as u8 + b'!'),
        _ => character,
    }
}

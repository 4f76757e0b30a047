//! Tells words from a mistyped case.
//!
//! Skipping a case would shift every answer, so skipping a line needs more proof than reading it.
//! A title must have a word, or name columns, and must not be like a case in any of three ways:
//!
//! | It is like a case if | Such as |
//! |---|---|
//! | It has a line's worth of cells, or is mostly cells | `Input: bwwb`, `bbxb` |
//! | Its symbols or words are of only two kinds | `xoox`, `black white white black` |
//! | It has three numbers in a row for each word | `1 2 2 3 oops` |

use std::collections::BTreeSet;

use super::shape::{CellShape, Shapes};
use super::syntax;

/// No date, time or limit has this many cells in a row.
pub const LONG_RUN: usize = 8;
/// One or two cells are as likely to be a number or a pair of initials.
const FEWEST_CELLS: usize = 3;
/// `eel` and `2 of 2` are of two kinds by chance.
const FEWEST_OF_TWO_KINDS: usize = 4;
const NUMBERS_PER_WORD: usize = 3;
/// From here on a script writes a word with one character.
const FIRST_IDEOGRAPH: char = '\u{2e80}';
/// The letters that stand for bytes that are not UTF-8, which are most likely words.
const INVALID_BYTES: std::ops::RangeInclusive<char> = '\u{180}'..='\u{1ff}';

/// A line without its comment, in small letters.
pub struct Likeness<'a> {
    tokens: Vec<String>,
    shapes: &'a Shapes,
}

impl<'a> Likeness<'a> {
    pub fn of(line: &[u8], shapes: &'a Shapes) -> Self {
        Self { tokens: syntax::tokens(line).map(simplified).collect(), shapes }
    }

    /// As [`Self::of`], but in `Case #1: 0011…` the `#` numbers a label and hides nothing.
    pub fn of_labelled(line: &[u8], shapes: &'a Shapes) -> Self {
        let mut likeness = Self::of(line, shapes);
        if let Some(at) = memchr::memchr(syntax::COMMENT, line)
            && let numbered @ [b'0'..=b'9', ..] = &line[at + 1..]
        {
            likeness.tokens.extend(syntax::tokens(numbered).map(simplified));
        }
        likeness
    }

    pub fn has_word(&self) -> bool {
        self.word_count() > 0
    }

    /// `A,B,C`, `c1,c2,c3` or `1,2,3`, with no name twice. No tree starts so either.
    pub fn names_columns(&self) -> bool {
        let is_name = |token: &String| matches!(token.as_bytes(), [b'a'..=b'z', digits @ ..] if syntax::is_number(digits));
        let counts_from = |first: usize| {
            self.tokens.iter().zip(first..).all(|(token, number)| *token == number.to_string())
        };
        match self.tokens.len() {
            0 | 1 => false,
            count if self.tokens.iter().all(is_name) => {
                self.tokens.iter().collect::<BTreeSet<_>>().len() == count
                    && !self.shapes.spell(self.tokens.concat().as_bytes())
            }
            count => count > 2 && (counts_from(0) || counts_from(1)),
        }
    }

    pub fn is_like_a_case(&self) -> bool {
        self.is_mostly_numbers()
            || self.is_mostly_cell_tokens()
            || self.shapes.cells.iter().any(|shape| self.is_like_cells(shape))
            || self.has_two_kinds()
    }

    pub fn is_mostly_cell_tokens(&self) -> bool {
        self.shapes.cells.iter().any(|shape| {
            let cells = self.tokens.iter().filter(|token| shape.alphabet.spells(token.as_bytes()));
            is_most(cells.count(), self.tokens.len(), shape)
        })
    }

    pub fn holds_a_whole_case(&self) -> bool {
        self.shapes.cells.iter().any(|shape| self.cells_in_a_row(shape) >= shape.case.max(LONG_RUN))
    }

    fn is_mostly_numbers(&self) -> bool {
        let runs = self.tokens.split(|token| !syntax::is_number(token.as_bytes()));
        let longest = runs.map(<[String]>::len).max().unwrap_or(0);
        longest > 1 && longest >= NUMBERS_PER_WORD * self.word_count()
    }

    fn is_like_cells(&self, shape: &CellShape) -> bool {
        // A time of day is often nearly all 0 and 1.
        let tokens = self.tokens.iter().filter(|token| !token.contains(':'));
        let cells: usize = tokens.map(|token| shape.alphabet.count(token.as_bytes())).sum();
        is_most(cells, self.symbols().count(), shape)
            || self.cells_in_a_row(shape) >= telling_length(shape).clamp(FEWEST_CELLS, LONG_RUN)
    }

    fn cells_in_a_row(&self, shape: &CellShape) -> usize {
        let runs = self.tokens.split(|token| !shape.alphabet.spells(token.as_bytes()));
        runs.map(|run| run.iter().map(String::len).sum()).max().unwrap_or(0)
    }

    /// The whole line is of two kinds, or, beside a label or a slip, a long run of it.
    fn has_two_kinds(&self) -> bool {
        let symbols: Vec<char> = self.symbols().collect();
        if symbols.is_empty() {
            // Rules and code are mere punctuation too, so here the length must fit as well.
            let marks: Vec<char> = self.tokens.concat().chars().collect();
            let fits = |shape: &CellShape| [shape.line, shape.case].contains(&marks.len());
            return are_two_kinds(&marks) && self.shapes.cells.iter().any(fits);
        }
        let pieces: Vec<&str> = self.pieces().collect();
        let is_two_byte_encoding = symbols.iter().all(|symbol| INVALID_BYTES.contains(symbol));
        are_two_kinds(&symbols)
            || are_two_kinds(&pieces)
            || is_two_byte_encoding && are_two_kinds(symbols.as_chunks::<2>().0)
            || pieces.windows(LONG_RUN).any(are_two_kinds)
            || pieces.iter().any(|piece| {
                let symbols: Vec<char> = piece.chars().map(as_digit).collect();
                symbols.windows(LONG_RUN).any(are_two_kinds)
            })
    }

    /// A word starts with letters of several kinds that are not all cells, or has an ideograph.
    fn word_count(&self) -> usize {
        let is_word = |piece: &&str| {
            let piece = piece.trim_start_matches('-');
            let letters = piece.split(|symbol: char| !symbol.is_alphabetic()).next().unwrap_or("");
            piece.contains(|symbol| symbol >= FIRST_IDEOGRAPH)
                || letters.contains(|letter| !letters.starts_with(letter))
                    && !self.shapes.spell(letters.as_bytes())
        };
        self.pieces().filter(is_word).count()
    }

    /// The runs of letters and digits. A minus stays on the run after it, so that -1 is not 1.
    fn pieces(&self) -> impl Iterator<Item = &str> {
        let runs = self.tokens.iter().flat_map(|token| {
            token.split(|symbol: char| !symbol.is_alphanumeric() && symbol != '-')
        });
        runs.filter(|run| run.contains(char::is_alphanumeric))
    }

    fn symbols(&self) -> impl Iterator<Item = char> {
        let characters = self.tokens.iter().flat_map(|token| token.chars());
        characters.filter(|symbol| symbol.is_alphanumeric()).map(as_digit)
    }
}

/// Whether so many `cells` are most of a line that has `all`, and too many to be chance.
fn is_most(cells: usize, all: usize, shape: &CellShape) -> bool {
    cells >= (telling_length(shape) / 2).max(FEWEST_CELLS) && cells * 2 > all
}

/// Digits are in all kinds of text, so they are measured against a whole case and not a line.
fn telling_length(shape: &CellShape) -> usize {
    if shape.alphabet.has_digits() { shape.case } else { shape.line }
}

fn are_two_kinds<T: PartialEq>(items: &[T]) -> bool {
    let second = items.iter().find(|item| **item != items[0]);
    items.len() >= FEWEST_OF_TWO_KINDS
        && items.iter().all(|item| *item == items[0] || Some(item) == second)
}

/// The digit that a Latin, Cyrillic or Greek letter is typed for.
fn as_digit(symbol: char) -> char {
    match symbol {
        'o' | 'О' | 'о' | 'Ο' | 'ο' => '0',
        'l' => '1',
        _ => symbol,
    }
}

fn simplified(token: &[u8]) -> String {
    let stand_in = |&byte: &u8| match byte.checked_sub(0x80) {
        Some(index) => INVALID_BYTES.clone().nth(index.into()).unwrap_or_default(),
        None => char::from(byte),
    };
    let text: String = match str::from_utf8(token) {
        Ok(text) => text.chars().map(syntax::narrowed).collect(),
        Err(_) => token.iter().map(stand_in).collect(),
    };
    text.to_ascii_lowercase()
}

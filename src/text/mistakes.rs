//! Points at the cursor, and words the mistakes that every puzzle shares.

use super::{Error, MARGIN, Reader, syntax};
use crate::puzzle::{Excerpt, Refusal, Spot, detect};
use crate::text::{counted, printable};

/// The most bytes of a line that are shown on either side of the cursor.
const CONTEXT: usize = 80;
const LONGEST_SHOWN_TOKEN: usize = 24;
/// A run of zero bytes this long is a hole in the file and not a field of a binary format.
const HOLE: usize = 64;

impl Reader<'_> {
    /// The cursor's line, marked as a whole.
    pub fn line_spot(&self) -> Spot {
        let Excerpt { before, marked, after } = self.excerpt(0);
        let marked = [before, marked, after].concat().trim_end().to_owned();
        self.spot(Excerpt { before: String::new(), marked, after: String::new() })
    }

    /// The cursor's line, with the token at the cursor marked.
    pub fn token_spot(&self) -> Spot {
        self.spot(self.excerpt(self.culprit().len().min(LONGEST_SHOWN_TOKEN)))
    }

    /// The line on which the data has ended.
    pub fn end_spot(&self) -> Spot {
        let is_past_last_line = self.buffer.ahead().is_empty() && !self.ended_mid_line();
        Spot { line: (self.line - u64::from(is_past_last_line)).max(1), excerpt: None }
    }

    /// The token at the cursor, for a message.
    pub fn shown_token(&self) -> String {
        let token = self.culprit();
        let shown = whole_characters(&token[..token.len().min(LONGEST_SHOWN_TOKEN)]);
        visible(shown) + if shown.len() < token.len() { "…" } else { "" }
    }

    /// Refuses the token at the cursor. One that the end of the file touches may be cut short.
    pub fn refuse_token(&self, cause: String, help: impl Into<String>) -> Refusal {
        let ahead = self.buffer.ahead();
        let is_in_page = self.skipped.sample_input.is_some();
        let reach = if is_in_page { syntax::line_length(ahead) } else { self.token().len() };
        let touches_end = self.buffer.is_exhausted() && reach == ahead.len();
        Refusal::new(cause, help).at(self.token_spot()).cut_short_if(touches_end)
    }

    /// Refuses a token that has no place in the data. `fix` says what belongs there.
    pub fn refuse_stray(&self, cause: &str, fix: &str) -> Refusal {
        let token = self.token();
        let character = syntax::first_character(token);
        let help = match character {
            Some(wide) if syntax::narrowed(wide) != wide => {
                "these are full-width characters: retype them with the input method off".into()
            }
            _ if token.contains(&0) => "this may be UTF-16 with no BOM: save it as UTF-8".into(),
            None => "this is not UTF-8: save the file as UTF-8".into(),
            _ if token.contains(&b'.') && token.iter().any(u8::is_ascii_digit) => {
                format!("{fix}; if a spreadsheet made this a decimal, format its cells as text")
            }
            _ if self.line == self.skipped.first_data_line => {
                format!("{fix}; this line could be data, so it is no title: start a note with #")
            }
            _ => fix.into(),
        };
        self.refuse_token(format!("`{}` {cause}", self.shown_token()), help)
    }

    /// Refuses the data at the cursor, which follows the last of the `declared` cases.
    pub fn left_over(&self, declared: u64, case_noun: &str) -> Refusal {
        let cause =
            format!("data after the {}", counted(declared, &format!("declared {case_noun}")));
        self.refuse_token(cause, "remove it, or correct the count at the top")
    }

    /// Corrects a refusal with what only the reader knows about the file.
    pub fn reconsider(&self, error: Error) -> Error {
        let Error::Refused(mut refusal) = error else { return error };
        if self.is_before_hole() {
            *refusal = self.zero_bytes();
        } else if self.skipped.looks_binary && !self.ended_mid_line() {
            *refusal = detect::unrecognised();
        } else if self.is_at_sample_output() {
            refusal.cut_short = false;
        }
        if self.skipped_titles() && refusal.puzzle.is_some() {
            refusal.help += &format!(
                "\nwhat stands above line {} was skipped as a title",
                self.skipped.first_data_line
            );
        }
        Error::Refused(refusal)
    }

    pub(super) fn zero_bytes(&self) -> Refusal {
        let help = format!(
            "it may not have been written to its end, so send it again; {}",
            detect::unrecognised().help
        );
        Refusal::new("the file holds zero bytes (NUL) where text should be", help)
            .at(Spot { line: self.line, excerpt: None })
            .cut_short_if(true)
    }

    /// Whether this line runs into space that was reserved and never filled.
    fn is_before_hole(&self) -> bool {
        let ahead = self.buffer.ahead();
        let line = &ahead[..syntax::line_length(ahead).min(MARGIN - HOLE)];
        let zeros = memchr::memchr(0, line).map(|at| &ahead[at..]);
        zeros.is_some_and(|zeros| zeros.iter().take(HOLE).all(|&byte| byte == 0))
    }

    /// The token at the cursor. Within a run of cells, only the character there is at fault.
    fn culprit(&self) -> &[u8] {
        let token = self.token();
        let is_mid_token = self.buffer.behind().last().is_some_and(u8::is_ascii_alphanumeric);
        let character = syntax::first_character(token).filter(|_| is_mid_token);
        character.map_or(token, |character| &token[..character.len_utf8()])
    }

    fn spot(&self, excerpt: Excerpt) -> Spot {
        Spot { line: self.line, excerpt: Some(excerpt) }
    }

    fn excerpt(&self, marked_length: usize) -> Excerpt {
        let behind = self.buffer.behind();
        let near = &behind[behind.len().saturating_sub(CONTEXT)..];
        let before = near.rsplit(|&byte| syntax::is_line_end(byte)).next().unwrap_or(near);
        let ahead = self.buffer.ahead();
        let near = &ahead[..ahead.len().min(CONTEXT)];
        let rest = whole_characters(&near[..syntax::line_length(near)]);
        let (marked, after) =
            rest.split_at(whole_characters(&rest[..marked_length.min(rest.len())]).len());
        let ellipsis = |is_clipped: bool| if is_clipped { "…" } else { "" };
        Excerpt {
            before: ellipsis(before.len() == CONTEXT).to_owned() + &visible(before),
            marked: visible(marked),
            after: visible(after) + ellipsis(syntax::line_length(near) == CONTEXT),
        }
    }
}

/// Drops a character that clipping has cut in two.
fn whole_characters(bytes: &[u8]) -> &[u8] {
    match std::str::from_utf8(bytes) {
        Err(error) if error.error_len().is_none() && error.valid_up_to() > 0 => {
            &bytes[..error.valid_up_to()]
        }
        _ => bytes,
    }
}

/// Printable text in which every kind of space is a plain one.
fn visible(bytes: &[u8]) -> String {
    let spaced = |chunk: std::str::Utf8Chunk| {
        printable(chunk.valid().replace(char::is_whitespace, " ").as_bytes())
            + &printable(chunk.invalid())
    };
    bytes.utf8_chunks().map(spaced).collect()
}

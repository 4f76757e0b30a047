//! Points at the cursor, for a message.

use super::printable::printable;
use super::reader::Reader;
use super::syntax;

/// The most bytes of a line that are shown on either side of the cursor.
const CONTEXT: usize = 80;
const LONGEST_SHOWN_TOKEN: usize = 24;

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spot {
    /// The line, from 1.
    pub line: u64,
    /// The text there, unless it has streamed past.
    pub excerpt: Option<Excerpt>,
}

impl Spot {
    /// A line, without its text.
    pub(crate) fn line(line: u64) -> Self {
        Self { line, excerpt: None }
    }
}

/// A line, clipped and printable, in three parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    /// The text before the mistake.
    pub before: String,
    /// The mistake.
    pub marked: String,
    /// The text after it.
    pub after: String,
}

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
        Spot::line((self.line - u64::from(is_past_last_line)).max(1))
    }

    /// The token at the cursor, for a message.
    pub fn shown_token(&self) -> String {
        let token = self.culprit();
        let shown = whole_characters(&token[..token.len().min(LONGEST_SHOWN_TOKEN)]);
        visible(shown) + if shown.len() < token.len() { "…" } else { "" }
    }

    /// The text from the first zero byte on the cursor's line, if it has one, as far as is in view.
    pub fn zeros_ahead(&mut self) -> std::io::Result<Option<&[u8]>> {
        let ahead = self.look_ahead()?;
        Ok(memchr::memchr(0, &ahead[..syntax::line_length(ahead)]).map(|at| &ahead[at..]))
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

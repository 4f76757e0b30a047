//! Decides from the first lines of data which puzzle a file holds.
//!
//! Detection only picks a reader. That reader then checks every byte, so a wrong pick gives a
//! refusal and not a wrong answer.

use super::{Error, Options, Puzzle, Refusal, Width};
use crate::text::{Lead, Reader, syntax};

/// How well the start of a file fits a puzzle. The strongest claim wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    No,
    Possible,
    Likely,
    Certain,
}

/// The first tokens of data.
pub struct Opening<'a> {
    /// The tokens, from the very first.
    pub tokens: Vec<&'a [u8]>,
    /// The first line is a number alone.
    pub has_lead: bool,
    /// The index in `tokens` at which each line ends.
    line_ends: Vec<usize>,
}

impl<'a> Opening<'a> {
    const MOST_TOKENS: usize = 128;

    fn new(lead: Option<&'a Lead>, ahead: &'a [u8]) -> Self {
        let mut tokens = Vec::with_capacity(Self::MOST_TOKENS);
        let mut line_ends = Vec::new();
        // Space that is reserved but not yet filled says nothing.
        let ahead = &ahead[..memchr::memchr(0, ahead).unwrap_or(ahead.len())];
        let lines = syntax::lines(ahead).take_while(|line| !syntax::ends_sample(line));
        for line in lead.map(|lead| lead.digits.as_bytes()).into_iter().chain(lines) {
            let before = tokens.len();
            tokens.extend(syntax::tokens(line).take(Self::MOST_TOKENS - before));
            if tokens.len() > before {
                line_ends.push(tokens.len());
            }
            if tokens.len() == Self::MOST_TOKENS {
                break;
            }
        }
        Self { tokens, has_lead: lead.is_some(), line_ends }
    }

    /// The tokens of a line of data, from 0.
    pub fn line(&self, index: usize) -> &[&'a [u8]] {
        let start = index.checked_sub(1).and_then(|previous| self.line_ends.get(previous));
        let end = self.line_ends.get(index);
        end.map_or(&[], |&end| &self.tokens[start.copied().unwrap_or(0)..end])
    }

    /// The first line that cannot be a count.
    pub fn first_case_line(&self) -> &[&'a [u8]] {
        self.line(usize::from(self.has_lead))
    }

    /// Whether `1 1 0`, a whole one-node tree, starts at this token.
    pub fn has_lone_root_at(&self, index: usize) -> bool {
        matches!(self.tokens.get(index..index + 3), Some([b"1", b"1", b"0"]))
    }
}

/// Skips to the data, takes a leading number, and names the puzzle.
pub fn open(reader: &mut Reader, options: &Options) -> Result<(Puzzle, Option<Lead>), Error> {
    if !reader.skip_preamble(options.width)? {
        return Err(if reader.skipped_titles() { unrecognised() } else { empty() }.into());
    }
    let lead = reader.lead()?;
    if let Some(puzzle) = options.puzzle {
        return Ok((puzzle, lead));
    }
    reader.next_data()?;
    let opening = Opening::new(lead.as_ref(), reader.look_ahead()?);
    let claims =
        Puzzle::ALL.iter().map(|&puzzle| ((puzzle.rules().claim)(&opening, options), puzzle));
    let best = claims.filter(|(claim, _)| *claim != Claim::No).max_by_key(|(claim, _)| *claim);
    let is_tree_or_row = matches!(opening.tokens[..], [b"1", b"1", b"1", b"0"]);
    let spot = || lead.as_ref().map_or_else(|| reader.line_spot(), |lead| lead.spot.clone());
    match (best, options.width) {
        (Some((Claim::Possible, _)), Width::Exactly(width)) if is_tree_or_row && width > 4 => {
            Err(ambiguous(width).at(spot()).into())
        }
        (Some((_, puzzle)), _) => Ok((puzzle, lead)),
        (None, _) => Err(unrecognised().at(spot()).into()),
    }
}

/// The refusal of a file that looks like no puzzle.
pub fn unrecognised() -> Refusal {
    let mut help = String::from("a file holds one of these, as plain text");
    for rules in Puzzle::ALL.iter().map(|puzzle| puzzle.rules()) {
        help += &format!("\n{}: {}", rules.name, rules.looks_like);
    }
    Refusal::new("no puzzle was recognised", help)
}

fn empty() -> Refusal {
    Refusal::new(
        "the file is empty, or has only blank lines and comments where the data should be",
        unrecognised().help,
    )
    .cut_short_if(true)
}

fn ambiguous(width: usize) -> Refusal {
    Refusal::new(
        format!("this is ambiguous: 4 bowls of {width}, or a one-node tree"),
        "finish the row; or write the tree on three lines, `1`, `1` and `1 0`, or pass --puzzle stone",
    )
    .cut_short_if(true)
}

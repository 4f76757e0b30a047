//! The Water Bowls (POJ 3185): turn a row of bowls upright. A flip also turns both neighbours.

mod first_row;
mod generate;
mod row;
mod testing;

use super::answer::Answers;
use super::detect::{Claim, Opening};
use super::series::{self, CellPuzzle};
use super::{Answer, Error, FlipPlan, Options, Plan, Refusal, Rules, Surface, Width};
use crate::text::counted;
use crate::text::{Alphabet, Bits, Lead, Reader, syntax};

pub const RULES: Rules = Rules {
    name: "bowls",
    title: "The Water Bowls",
    case_noun: Bowls::CASE_NOUN,
    answer_noun: "flip",
    looks_like: "one row a line, of 20 digits 0 or 1 (bowls.width sets another length)",
    claim,
    solve,
    testing: &testing::TESTING,
};

const SURFACE: Surface = Surface {
    cell_noun: "bowl",
    symbols: ['0', '1'],
    states: ["upright", "upside down"],
    either_goal: false,
};

/// The most digits in a count of rows or a node's label. A longer token is a row.
const NUMBER_DIGITS: usize = 9;

#[derive(Clone, Copy)]
struct Bowls {
    width: Width,
    /// The most bowls in a row.
    limit: usize,
}

fn claim(opening: &Opening, options: &Options) -> Claim {
    let line = opening.first_case_line();
    let length: usize = line.iter().map(|token| token.len()).sum();
    let strays = line.iter().filter(|token| !Bowls::ALPHABET.spells(token)).count();
    let could_be_size = matches!(line, [token] if token.len() <= NUMBER_DIGITS);
    let fits = match options.width {
        Width::Exactly(width) => length == width,
        Width::Any => Bowls::ALPHABET.spells(opening.line(0).first().unwrap_or(&&[][..])),
    };
    let is_short_row = |index: usize| match (opening.line(index), options.width) {
        ([row], Width::Exactly(width)) => row.len() == width && Bowls::ALPHABET.spells(row),
        ([row], Width::Any) => Bowls::ALPHABET.spells(row),
        _ => false,
    };
    let are_short_rows = opening.tokens.len() > 2 && (1..opening.tokens.len()).all(is_short_row);
    let is_row = fits && strays == 0 && !could_be_size || are_short_rows;
    let is_long =
        length >= 16 && line.iter().filter(|token| token.len() == 1).count() + 1 >= line.len();
    let is_mistyped_row = is_long && strays <= 1 && !opening.has_lone_root_at(1);
    let has_bowls = |token: &&[u8]| {
        String::from_utf8_lossy(token).contains(|wide| matches!(syntax::narrowed(wide), '0' | '1'))
    };
    match opening.tokens.iter().any(has_bowls) {
        false => Claim::No,
        true if is_row || is_mistyped_row => Claim::Certain,
        true => Claim::Possible,
    }
}

fn solve(
    reader: &mut Reader,
    lead: Option<Lead>,
    options: &Options,
    answers: &mut Answers,
) -> Result<(), Error> {
    let bowls = Bowls { width: options.width, limit: options.max_nodes as usize };
    let (count, first) =
        bowls.first_row(reader, lead.as_ref()).map_err(|error| error.in_case(1))?;
    series::solve(bowls, reader, count, first, answers)?;
    answers.open_ended = bowls.width == Width::Any && reader.ended_mid_line();
    match (lead.as_ref(), count, bowls.width) {
        (Some(lead), None, Width::Exactly(width))
            if first_row::could_be_count(lead)
                && lead.value > 0
                && lead.value + 1 == answers.count() =>
        {
            let cause =
                format!("this is ambiguous: a row of {width}, or the count of the rows below");
            let help = "put the true count above it, or pass --width any if there is no count";
            Err(Refusal::new(cause, help).at(lead.spot.clone()).into())
        }
        _ => Ok(()),
    }
}

impl CellPuzzle for Bowls {
    const ALPHABET: Alphabet = Alphabet::DIGITS;
    const CASE_NOUN: &'static str = "row";

    #[inline(always)]
    fn read_case(&mut self, reader: &mut Reader, cells: &mut Bits) -> Result<(), Error> {
        let length = self.read_line(reader, cells)?;
        match self.width {
            Width::Exactly(width) if length != width => {
                Err(wrong_length(reader, length, width).into())
            }
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn answer(words: &[u64], size: usize) -> Answer {
        row::fewest_flips(words, size)
    }

    fn plan(bowls: &Bits) -> Plan {
        let (columns, flips) = (bowls.len(), row::best_flips(bowls.words(), bowls.len()));
        Plan::Flips(FlipPlan { surface: &SURFACE, columns, cells: bowls.iter().collect(), flips })
    }
}

impl Bowls {
    /// Appends a line's bowls to `row` and returns how many it has.
    #[inline(always)]
    fn read_line(self, reader: &mut Reader, row: &mut Bits) -> Result<usize, Error> {
        let start = reader.mark();
        match reader.line_of_cells(Self::ALPHABET, row, self.limit)? {
            Some(_) if row.len() > self.limit => Err(self.too_long().at(reader.line_spot()).into()),
            Some(length) => Ok(length),
            None => Err(stray(reader, reader.bytes_since(start)).into()),
        }
    }

    #[cold]
    fn too_long(self) -> Refusal {
        let cause = format!("a row of more than {} bowls is over limits.max_nodes", self.limit);
        Refusal::new(cause, "raise limits.max_nodes, if this is really one row")
    }
}

#[cold]
fn wrong_length(reader: &Reader, length: usize, width: usize) -> Refusal {
    let help = match length {
        1 => "this looks like an expected answer: remove it".to_owned(),
        _ => length_help(length),
    };
    Refusal::new(format!("{}, not {width}", counted(length, "bowl")), help)
        .at(reader.line_spot())
        .cut_short_if(length < width && reader.ended_mid_line())
}

fn length_help(length: usize) -> String {
    format!(
        "correct the row; for rows of this length, set bowls.width or --width to {length} or \"any\""
    )
}

/// Refuses what stands at the cursor, `column` bytes into its line's data.
#[cold]
fn stray(reader: &Reader, column: u64) -> Refusal {
    let token = reader.token();
    let is_number = token.len() <= 2 && token.iter().all(u8::is_ascii_digit);
    let is_answer = is_number || token.eq_ignore_ascii_case(b"impossible");
    if is_answer && column <= 1 && reader.tokens_ahead().count() == 1 {
        let cause = "this looks like an expected answer, not a row of bowls";
        reader.refuse_token(cause.into(), "remove it: a file holds only the rows")
    } else if column == 0 && reader.tokens_ahead().all(|token| Alphabet::COLOURS.spells(token)) {
        reader
            .refuse_token("a board in a file of bowls".into(), "give each puzzle a file of its own")
    } else if column == 0 && token.len() > 1 && token[0].is_ascii_alphabetic() {
        reader.refuse_stray("is text where a row should start", "remove it")
    } else {
        reader.refuse_stray(
            "is not a bowl: a bowl is 0 or 1",
            "write 0 for an upright bowl and 1 for one that is upside down",
        )
    }
}

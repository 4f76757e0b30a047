//! Flip Game (POJ 1753): make a 4×4 board one colour. A flip turns a piece and its edge neighbours.

mod board;
mod generate;
mod testing;

use super::answer::Answers;
use super::detect::{Claim, Opening};
use super::series::{self, CellPuzzle};
use super::{Answer, Error, FlipPlan, Options, Plan, Refusal, Rules, Surface};
use crate::text::counted;
use crate::text::{Alphabet, Bits, Lead, Reader, set_bits};
use board::{PIECES, SIDE};

pub const RULES: Rules = Rules {
    name: "flip",
    title: "Flip Game",
    case_noun: Flip::CASE_NOUN,
    answer_noun: "flip",
    looks_like: "boards of four lines such as `bwwb`",
    claim,
    solve,
    testing: &testing::TESTING,
};

const SURFACE: Surface = Surface {
    cell_noun: "piece",
    symbols: ['w', 'b'],
    states: ["white", "black"],
    either_goal: true,
};
const LAYOUT: &str = "write a board as four lines of 4 pieces, or one line of 16";

#[derive(Default)]
struct Flip {
    /// The last line of the first board that a blank line has interrupted, and its rows so far.
    first_gap: Option<(u64, usize)>,
}

fn claim(opening: &Opening, _: &Options) -> Claim {
    let line = opening.first_case_line();
    let pieces = |token: &&[u8]| Flip::ALPHABET.count(token);
    let piece_like = line.iter().filter(|token| pieces(token) * 2 >= token.len());
    let digits = line.iter().copied().flatten().filter(|byte| byte.is_ascii_digit());
    if piece_like.map(pieces).sum::<usize>() > digits.count() {
        Claim::Certain
    } else if opening.tokens.iter().any(|token| token.len() >= SIDE && pieces(token) == token.len())
    {
        Claim::Possible
    } else {
        Claim::No
    }
}

fn solve(
    reader: &mut Reader,
    count: Option<Lead>,
    _: &Options,
    answers: &mut Answers,
) -> Result<(), Error> {
    series::solve(Flip::default(), reader, count.as_ref(), None, answers)
}

impl CellPuzzle for Flip {
    const ALPHABET: Alphabet = Alphabet::COLOURS;
    const CASE_NOUN: &'static str = "board";

    #[inline(always)]
    fn read_case(&mut self, reader: &mut Reader, cells: &mut Bits) -> Result<(), Error> {
        loop {
            let starts_board = cells.len() == 0;
            match reader.line_of_cells(Self::ALPHABET, cells, PIECES)? {
                Some(PIECES) if starts_board => return Ok(()),
                Some(SIDE) if cells.len() == PIECES => return Ok(()),
                Some(SIDE) => {}
                Some(pieces) => {
                    return Err(wrong_length(reader, pieces, starts_board).into());
                }
                None => return Err(stray(reader).into()),
            }
            let (line, rows) = (reader.line(), cells.len() / SIDE);
            if !reader.next_data()? {
                return Err(self.ends_early(rows).at(reader.end_spot()).into());
            }
            if reader.line() > line + 1 && self.first_gap.is_none() {
                self.first_gap = Some((line, rows));
            }
        }
    }

    #[inline(always)]
    fn answer(words: &[u64], _: usize) -> Answer {
        let flips = board::best_flips(words[0] as u16);
        flips.map_or(Answer::IMPOSSIBLE, |flips| Answer::new(flips.count_ones()))
    }

    fn plan(cells: &Bits) -> Plan {
        let black = cells.words()[0] as u16;
        let numbers = |set: u16| set_bits(set.into()).map(|bit| bit + 1).collect();
        let flips =
            board::best_flips(black).map(numbers).ok_or_else(|| numbers(board::witness(black)));
        Plan::Flips(FlipPlan {
            surface: &SURFACE,
            columns: SIDE,
            cells: cells.iter().collect(),
            flips,
        })
    }
}

impl Flip {
    /// One missing row shifts all the boards below it, and a blank line shows where that began.
    #[cold]
    fn ends_early(&self, rows: usize) -> Refusal {
        let help = match self.first_gap {
            Some((line, above)) if above == rows => {
                format!("the board that ends on line {line} seems to be the short one; {LAYOUT}")
            }
            _ => LAYOUT.into(),
        };
        Refusal::new(format!("the board ends after {rows} of its 4 rows"), help).cut_short_if(true)
    }
}

#[cold]
fn wrong_length(reader: &Reader, pieces: usize, starts_board: bool) -> Refusal {
    let (place, wanted) =
        if starts_board && pieces > 2 * SIDE { ("board", PIECES) } else { ("row", SIDE) };
    let may_grow = pieces < if starts_board { PIECES } else { SIDE };
    Refusal::new(format!("{} in a {place}, not {wanted}", counted(pieces, "piece")), LAYOUT)
        .at(reader.line_spot())
        .cut_short_if(may_grow && reader.ended_mid_line())
}

#[cold]
fn stray(reader: &Reader) -> Refusal {
    let is_number = reader.token().iter().all(u8::is_ascii_digit);
    let fix = if is_number {
        "remove any expected answers, and keep to one puzzle"
    } else {
        "write b for black and w for white"
    };
    reader.refuse_stray("is not a piece: a piece is b or w", fix)
}

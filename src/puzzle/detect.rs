//! Decides from the first lines of data which puzzle a file holds.
//!
//! Detection only picks a reader. That reader then checks every byte, so a wrong pick gives a
//! refusal and not a wrong answer.

use super::opening::{LoneNumber, Opening};
use super::options::Options;
use super::refusal::{Error, Refusal};
use super::registry::Puzzle;
use super::rules::Claim;
use super::tree_or_row;
use crate::text::Reader;

/// Names the puzzle. The reader is below any titles, and past the `first_number`. On a page,
/// the puzzle of the sample `above` stands against a faint claim.
pub fn detect(
    reader: &mut Reader,
    first_number: Option<&LoneNumber>,
    above: Option<Puzzle>,
    options: &Options,
) -> Result<Puzzle, Error> {
    reader.next_data()?;
    let opening = Opening::new(first_number, reader.look_ahead()?);
    let claims = Puzzle::ALL.map(|puzzle| (puzzle, (puzzle.rules().claim)(&opening, options)));
    if let Some(above) = above.filter(|_| claims.iter().all(|(_, claim)| *claim <= Claim::Faint)) {
        return Ok(above);
    }
    let chosen = match tree_or_row::ambiguity(&opening, options) {
        Some(refusal) => Err(refusal.into()),
        None => strongest(&claims),
    };
    chosen.map_err(|refusal| {
        let spot = first_number.map_or_else(|| reader.line_spot(), |number| number.spot.clone());
        // A count with nothing under it yet may be the start of anything.
        let may_grow = first_number.is_some() && reader.ends_within(0)
            || refusal.cut_short && reader.is_on_unfinished_line();
        refusal.at(spot).cut_short_if(may_grow).into()
    })
}

fn strongest(claims: &[(Puzzle, Claim)]) -> Result<Puzzle, Box<Refusal>> {
    let best = claims.iter().map(|(_, claim)| *claim).fold(Claim::Faint, Claim::max);
    let mut claimants =
        claims.iter().filter(|(_, claim)| *claim == best).map(|(puzzle, _)| *puzzle);
    match (claimants.next(), claimants.next()) {
        (Some(puzzle), None) => Ok(puzzle),
        (Some(one), Some(other)) => {
            let (one, other) = (one.name(), other.name());
            Err(Box::new(Refusal::new(
                format!("this is ambiguous: the puzzle could be {one} or {other}"),
                format!("pass --puzzle {one} or --puzzle {other}"),
            )))
        }
        (None, _) => Err(unrecognised().into()),
    }
}

/// The refusal of a file that looks like no puzzle.
pub fn unrecognised() -> Refusal {
    Refusal::new("no puzzle was recognised", what_files_hold())
}

pub fn empty() -> Refusal {
    let cause = "the file is empty, or has only blank lines and comments where the data should be";
    Refusal::new(cause, what_files_hold()).cut_short_if(true)
}

fn what_files_hold() -> String {
    let mut help = String::from("a file holds one of these, as plain text");
    for rules in Puzzle::ALL.map(Puzzle::rules) {
        help += &format!("\n{}: {}", rules.name, rules.looks_like);
    }
    help
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_claims_are_refused() {
        let claims = |flip| [(Puzzle::Stone, Claim::Likely), (Puzzle::Flip, flip)];
        assert_eq!(strongest(&claims(Claim::Possible)), Ok(Puzzle::Stone));
        assert!(strongest(&claims(Claim::Likely)).unwrap_err().cause.contains("stone or flip"));
    }
}

//! An Old Stone Game (POJ 1694): the fewest stones that get one onto the root of a tree.

mod cursor;
mod generate;
mod layout;
mod mistakes;
mod records;
mod slab;
mod testing;
mod tree;

use super::detect::{Claim, Opening};
use super::{Options, Rules, Width};
use crate::text::Alphabet;

pub const RULES: Rules = Rules {
    name: "stone",
    title: "An Old Stone Game",
    case_noun: "tree",
    answer_noun: "stone",
    looks_like: "the number of trees; for each, its number of nodes, then lines `label count child…`",
    claim,
    solve: records::solve,
    testing: &testing::TESTING,
};

/// Any tree of two nodes or more has digits besides 0 and 1.
fn claim(opening: &Opening, options: &Options) -> Claim {
    let tokens = &opening.tokens;
    let is_no_bowl =
        |token: &&&[u8]| token.iter().all(u8::is_ascii_digit) && !Alphabet::DIGITS.spells(token);
    // A number above the start of a row is a count of rows.
    let line = opening.first_case_line();
    let starts_row = matches!(line, [[b'0', ..]] | [_, _, ..])
        && line.iter().all(|token| Alphabet::DIGITS.spells(token));
    let no_bowls = tokens.iter().skip(usize::from(starts_row)).filter(is_no_bowl).count();
    // A token with a leading zero, or too long for a label, stands for as many bowls as digits.
    let weight = |token: &&[u8]| if token.len() > 10 || token[0] == b'0' { token.len() } else { 1 };
    let has_labels =
        no_bowls >= 3 || no_bowls > 0 && no_bowls * 7 >= tokens.iter().map(weight).sum();
    if has_labels
        || starts_with_two_counts(opening, options.width)
        || starts_with_lone_roots(opening, options.width)
    {
        Claim::Likely
    } else {
        Claim::No
    }
}

/// Two lone numbers such as `1` and `10`, in a shape that no wrapped row has.
fn starts_with_two_counts(opening: &Opening, width: Width) -> bool {
    let ([trees], [size @ [b'1', _, ..]], Width::Exactly(width)) =
        (opening.line(0), opening.line(1), width)
    else {
        return false;
    };
    let is_number = size.len() < width.min(9) && size.iter().all(u8::is_ascii_digit);
    opening.has_lead
        && trees[0] != b'0'
        && is_number
        && (trees.len() < size.len() || opening.line(2).len() > 1)
        && opening.line(2).concat().len() != width
}

/// A tree of one node is spelt `1 1 0`, which could as well be bowls.
fn starts_with_lone_roots(opening: &Opening, width: Width) -> bool {
    let [trees, rest @ ..] = &opening.tokens[..] else { return false };
    let trees: usize = String::from_utf8_lossy(trees).parse().unwrap_or(0);
    let has_judge_layout =
        opening.has_lead && opening.line(1).len() == 1 && opening.line(2).len() == 2;
    let bits: Vec<u8> =
        rest.iter().map_while(|token| matches!(*token, b"0" | b"1").then(|| token[0])).collect();
    let are_all_lone_roots =
        bits.len().div_ceil(3) <= trees && bits.chunks(3).all(|tree| b"110".starts_with(tree));
    opening.has_lone_root_at(1)
        && match trees {
            0 => false,
            1 => has_judge_layout && (are_all_lone_roots || width != Width::Any),
            _ => has_judge_layout || are_all_lone_roots,
        }
}

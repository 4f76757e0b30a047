//! A board far larger than the judge's puzzles have, so that none of this depends on their size.

use super::Grid;
use crate::puzzle::generate::{Dice, Difficulty, Recipe, Shape};
use crate::puzzle::inputs::Inputs;
use crate::puzzle::plan::Surface;

const LIGHTS: Grid = Grid {
    surface: &Surface {
        cell_noun: "light",
        symbols: ['.', 'o'],
        states: ["off", "on"],
        either_goal: false,
    },
    case_noun: "board",
    lines: 5,
    columns: 6,
    separator: "",
    layout: "lines of six lights",
    may_be_impossible: true,
    sample: "oo....\no.....\n......\n......\n......\n",
    best_flips: chase,
};

/// Guesses the flips in the first line. Each further flip must mend the light above it.
fn chase(board: u64) -> Option<u64> {
    let solution = |mut flips: u64| {
        let mut lit = LIGHTS.play(board, flips);
        for cell in LIGHTS.columns..LIGHTS.cells() {
            let flip = (lit >> (cell - LIGHTS.columns) & 1) << cell;
            (lit, flips) = (LIGHTS.play(lit, flip), flips | flip);
        }
        (lit == 0).then_some(flips)
    };
    (0..1 << LIGHTS.columns).filter_map(solution).min_by_key(|flips| flips.count_ones())
}

fn answer(text: &str) -> u32 {
    chase(LIGHTS.read(text).unwrap()).unwrap().count_ones()
}

#[test]
fn a_large_board_has_every_answer_in_a_small_suite() {
    let cases = LIGHTS.edge_cases();
    let answers: Vec<_> = cases.iter().map(|case| answer(&case.text)).collect();
    assert!(cases.len() <= 60 && (0..=30).all(|flips| answers.contains(&flips)));
    assert!(LIGHTS.every().is_none());
}

#[test]
fn a_large_board_is_generated_and_shrunk() {
    let difficulty = Difficulty::Solvable;
    let recipe =
        Recipe { cases: 1, seed: 0, size: None, shape: Shape::Random, shuffle: false, difficulty };
    let mut text = Vec::new();
    LIGHTS.generate(&recipe, &mut Dice::new(0), &mut text).unwrap();
    let text = String::from_utf8(text).unwrap();
    let smaller = LIGHTS.smaller(&text).unwrap();
    assert_eq!(smaller.cuts.map(|cut| answer(&cut)).max(), Some(answer(&text) - 1));
    let smallest: Vec<_> = smaller.from_scratch.take(32).map(|text| answer(&text)).collect();
    assert_eq!(smallest, [&[0][..], &[1; 30], &[2]].concat());
}

//! Makes boards.

use std::io::{self, Write};

use super::board::{PIECES, SIDE, best_flips};
use crate::puzzle::generate::{Dice, Difficulty, Recipe};

/// Writes boards of four lines, with a blank line between them and no count.
pub fn boards(recipe: &Recipe, dice: &mut Dice, out: &mut dyn Write) -> io::Result<()> {
    let flips = |board: u16| best_flips(board).map(u16::count_ones);
    let most_flips = (0..=u16::MAX).filter_map(flips).max();
    let choices: Vec<u16> = (0..=u16::MAX)
        .filter(|&board| match recipe.difficulty {
            Difficulty::Any => true,
            Difficulty::Solvable => flips(board).is_some(),
            Difficulty::Hardest => flips(board) == most_flips,
        })
        .collect();
    let mut text = [b'\n'; 1 + PIECES + SIDE];
    for case in 0..recipe.cases {
        let board = choices[dice.below(choices.len())];
        for piece in 0..PIECES {
            text[1 + piece + piece / SIDE] = b"wb"[usize::from(board >> piece & 1)];
        }
        out.write_all(&text[usize::from(case == 0)..])?;
    }
    Ok(())
}

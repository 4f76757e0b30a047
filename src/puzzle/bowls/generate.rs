//! Makes rows of bowls.

use std::io::{self, Write};

use super::row::quiet_bowls;
use crate::puzzle::Width;
use crate::puzzle::generate::{Dice, Difficulty, Recipe};

/// Writes one row a line, with no count.
pub fn rows(recipe: &Recipe, dice: &mut Dice, out: &mut dyn Write) -> io::Result<()> {
    let (mut bits, mut text) = (Vec::new(), Vec::new());
    for _ in 0..recipe.cases {
        let length = recipe.size.as_ref().map_or(Width::JUDGE, |size| dice.within(size));
        // A clear bit at each end gives every bowl two neighbours.
        bits.clear();
        bits.resize(length + 2, 0u8);
        let inner = &mut bits[1..=length];
        match recipe.difficulty {
            Difficulty::Any | Difficulty::Solvable => choose_at_random(inner, dice),
            Difficulty::Hardest => choose_most_flips(inner, dice),
        }
        // For a solvable row the bits are flips, played on upright bowls.
        let reach = u8::from(recipe.difficulty != Difficulty::Any);
        text.resize(length * 2, 0);
        for (spelling, near) in text.chunks_exact_mut(2).zip(bits.windows(3)) {
            spelling.copy_from_slice(&[b'0' + (near[1] ^ (near[0] ^ near[2]) & reach), b' ']);
        }
        text.pop();
        text.push(b'\n');
        out.write_all(&text)?;
    }
    Ok(())
}

fn choose_at_random(bits: &mut [u8], dice: &mut Dice) {
    for chunk in bits.chunks_mut(64) {
        let word = dice.word();
        for (place, bit) in chunk.iter_mut().enumerate() {
            *bit = (word >> place & 1) as u8;
        }
    }
}

/// The other solution differs in exactly the quiet bowls, so the best of the two is worst when
/// half of those are flipped, and all the rest.
fn choose_most_flips(flips: &mut [u8], dice: &mut Dice) {
    flips.fill(1);
    let mut quiet: Vec<usize> = quiet_bowls(flips.len()).collect();
    dice.shuffle(&mut quiet);
    for &index in &quiet[..quiet.len() / 2] {
        flips[index] = 0;
    }
}

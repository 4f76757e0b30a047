//! Makes boards.

use std::io::{self, Write};

use super::rules::Grid;
use crate::puzzle::generate::{Dice, Difficulty, Recipe};

impl Grid {
    /// Writes boards with a blank line between them, and no count.
    pub fn generate(
        &self,
        recipe: &Recipe,
        dice: &mut Dice,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let listed = match recipe.difficulty {
            Difficulty::Solvable | Difficulty::Hardest if self.is_small() => {
                self.solvable(recipe.difficulty == Difficulty::Hardest)
            }
            Difficulty::Hardest => return Err(io::Error::other("the hardest cases are not known")),
            _ => Vec::new(),
        };
        // Only the cells change from one board to the next.
        let symbols = self.surface.symbols.map(|symbol| symbol as u8);
        let mut text = format!("\n{}", self.text(0)).into_bytes();
        let places = Vec::from_iter(memchr::memchr_iter(symbols[0], &text));
        for number in 0..recipe.cases {
            let mut any = || dice.word() >> (u64::BITS as usize - self.cells());
            let case = match recipe.difficulty {
                Difficulty::Any => any(),
                _ if listed.is_empty() => self.play(0, any()),
                _ => *dice.pick(&listed),
            };
            for (cell, &place) in places.iter().enumerate() {
                text[place] = symbols[(case >> cell & 1) as usize];
            }
            out.write_all(&text[usize::from(number == 0)..])?;
        }
        Ok(())
    }

    fn solvable(&self, only_hardest: bool) -> Vec<u64> {
        let flips = |case: u64| (self.best_flips)(case).map(u64::count_ones);
        let fewest =
            if only_hardest { (0..=self.all_cells()).map(flips).max().flatten() } else { Some(0) };
        (0..=self.all_cells()).filter(|&case| flips(case) >= fewest).collect()
    }
}

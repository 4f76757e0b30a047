//! What a problem setter knows of a puzzle: how to make tests, and which ones the judge allows.

use std::io::{self, Read, Write};

use super::generate::{Choices, Dice, Recipe};
use super::inputs::Inputs;
use super::{Error, judge};

/// Makes and validates one puzzle's tests.
pub struct Testing {
    /// Checks the lines of a valid file against the judge's promises.
    pub(super) judge: fn(&[judge::Line]) -> Result<(), Error>,
    pub(super) generate: fn(&Recipe, &mut Dice, &mut dyn Write) -> io::Result<()>,
    /// The parts of a recipe that its generator heeds.
    pub choices: Choices,
    /// The inputs that a solution is tried on.
    pub inputs: &'static dyn Inputs,
}

impl Testing {
    /// No judge has an input of this length.
    pub const TOO_MANY_BYTES: u64 = judge::MOST_BYTES;

    /// Writes an input file. The same recipe gives the same bytes on every machine.
    pub fn generate(&self, recipe: &Recipe, out: &mut dyn Write) -> io::Result<()> {
        (self.generate)(recipe, &mut Dice::new(recipe.seed), out)
    }

    /// Holds a file that can be solved to the judge's own limits and exact layout.
    pub fn hold_to_judge(&self, file: impl Read) -> Result<(), Error> {
        judge::hold(self.judge, file)
    }
}

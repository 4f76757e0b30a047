//! The inputs that a solution is tried on. Each is the text of a file that the judge allows.

/// Inputs that are made as they are asked for.
pub type Texts = Box<dyn Iterator<Item = String> + Send>;

/// An input that is aimed at a common mistake.
pub struct EdgeCase {
    /// What it holds, as part of a file name.
    pub name: String,
    /// The input.
    pub text: String,
}

/// Makes one puzzle's inputs, and smaller ones from them.
pub trait Inputs: Sync {
    /// The judge's sample, then the edge cases, small ones first. There are at most 60.
    fn edge_cases(&self) -> Vec<EdgeCase>;

    /// Endless random inputs. The seed fixes them.
    fn random(&'static self, seed: u64) -> Texts;

    /// The number of legal inputs and each of them, smallest first, unless there are too many.
    fn every(&'static self) -> Option<(usize, Texts)> {
        None
    }

    /// What is smaller than `input`, which can be solved. `None` if the judge has no such input.
    fn smaller(&'static self, input: &str) -> Option<Smaller>;
}

/// The inputs that are smaller than a given one.
pub struct Smaller {
    /// The size of the given one, in words.
    pub than: String,
    /// Those that are made by taking something away from it, the boldest cuts first.
    pub cuts: Texts,
    /// Those that owe nothing to it, smallest first. There may be far too many to run.
    pub from_scratch: Texts,
}

impl EdgeCase {
    pub(super) fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into() }
    }
}

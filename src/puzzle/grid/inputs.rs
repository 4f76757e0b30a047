//! Random, smaller and all cases of a grid.

use std::collections::HashSet;
use std::iter::{once, repeat_with, successors};

use super::edge_cases::edge_cases;
use super::rules::Grid;
use crate::puzzle::generate::Dice;
use crate::puzzle::inputs::{EdgeCase, Inputs, Smaller, Texts};
use crate::text::{counted, set_bits};

/// How often a random case that has been seen is drawn again. A small grid runs out of new ones.
const REDRAWS: usize = 8;

impl Inputs for Grid {
    fn edge_cases(&self) -> Vec<EdgeCase> {
        edge_cases(self)
    }

    fn random(&'static self, seed: u64) -> Texts {
        let (mut dice, mut seen) = (Dice::new(seed), HashSet::new());
        self.texts(repeat_with(move || {
            // Nearly all random cells are impossible, so most cases are made by random flips.
            let is_played = !self.may_be_impossible || dice.below(3) > 0;
            let mut draw = || {
                let set = dice.word() & self.all_cells();
                if is_played { self.play(*dice.pick(&self.goals()), set) } else { set }
            };
            let new = repeat_with(&mut draw).take(REDRAWS).find(|&case| seen.insert(case));
            new.unwrap_or_else(draw)
        }))
    }

    fn every(&'static self) -> Option<(usize, Texts)> {
        if !self.is_small() {
            return None;
        }
        let count = (0..=self.all_cells()).filter(|&case| self.is_legal(case)).count();
        Some((count, self.texts(self.smallest_first())))
    }

    fn smaller(&'static self, input: &str) -> Option<Smaller> {
        let case = self.read(input)?;
        let size = self.size(case);
        let (than, cuts): (_, Vec<_>) = match (self.best_flips)(case) {
            // To play some of the best flips leaves a case that needs only the others.
            Some(flips) => (
                counted(flips.count_ones(), "flip"),
                parts(flips).map(|part| self.play(case, part)).collect(),
            ),
            None => (
                format!("an impossible {}", self.case_noun),
                parts(case).map(|part| case ^ part).collect(),
            ),
        };
        let is_smaller = move |other: &u64| self.size(*other) < size;
        Some(Smaller {
            than,
            cuts: self.texts(cuts.into_iter().filter(is_smaller)),
            from_scratch: self.texts(self.smallest_first().take_while(is_smaller)),
        })
    }
}

/// Any solvable case is smaller than an impossible one.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Size {
    Solvable { flips: u32 },
    Impossible { set_cells: u32 },
}

impl Grid {
    fn size(&self, case: u64) -> Size {
        match (self.best_flips)(case) {
            Some(flips) => Size::Solvable { flips: flips.count_ones() },
            None => Size::Impossible { set_cells: case.count_ones() },
        }
    }

    /// Every legal case, once.
    fn smallest_first(&'static self) -> impl Iterator<Item = u64> + Send {
        let solvable = sets(self.cells()).flat_map(move |flips| {
            let cases = self.goals().into_iter().map(move |goal| self.play(goal, flips));
            cases.filter(move |&case| (self.best_flips)(case) == Some(flips))
        });
        let impossible = sets(self.cells()).filter(|&case| (self.best_flips)(case).is_none());
        solvable.chain(impossible.take_while(|_| self.may_be_impossible))
    }

    fn texts(&'static self, cases: impl Iterator<Item = u64> + Send + 'static) -> Texts {
        Box::new(cases.map(|case| self.text(case)))
    }
}

/// Each half of a set, then each of its cells, then each two of them.
fn parts(set: u64) -> impl Iterator<Item = u64> {
    let cells = move || set_bits(set).map(|cell| 1 << cell);
    let half: u64 = cells().take(set.count_ones() as usize / 2).sum();
    let pairs = cells().flat_map(move |one| cells().map(move |other| one | other));
    [set ^ half, half].into_iter().chain(cells()).chain(pairs)
}

/// Every set of so many cells, the small sets first.
fn sets(cells: usize) -> impl Iterator<Item = u64> {
    // The next number with as many ones. After 01110 comes 10011: adding the lowest one carries
    // over the last run of ones, and the rest of that run goes to the bottom.
    let next = |&set: &u64| {
        let carried = set + (1 << set.trailing_zeros());
        Some(carried | (set ^ carried) >> (set.trailing_zeros() + 2))
    };
    let of_size = move |size| {
        successors(Some((1_u64 << size) - 1), next).take_while(move |set| set >> cells == 0)
    };
    once(0).chain((1..=cells).flat_map(of_size))
}

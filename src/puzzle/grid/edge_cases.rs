//! The cases of a grid that are aimed at common mistakes.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::iter::once;

use super::rules::Grid;
use crate::puzzle::generate::Dice;
use crate::puzzle::inputs::EdgeCase;

/// Enough to meet every answer. The hardest rows are about one draw in 500.
const DRAWS: usize = 4000;
/// With more, a large board would have too many edge cases, so each of its answers gets only one.
const MOST_IN_PAIRS: usize = 26;

type Named = (String, u64);

pub fn edge_cases(grid: &Grid) -> Vec<EdgeCase> {
    let solved = grid.goals().into_iter().map(|goal| {
        let state = grid.surface.states[usize::from(goal != 0)];
        (format!("all-{}", state.replace(' ', "-")), goal)
    });
    let mut seen = HashSet::new();
    let cases = solved.chain(single_flips(grid)).chain(every_answer(grid)).chain(patterns(grid));
    let cases = cases.filter(|&(_, case)| grid.is_legal(case) && seen.insert(case));
    let cases = cases.map(|(name, case)| EdgeCase::new(name, grid.text(case)));
    once(EdgeCase::new("sample", grid.sample)).chain(cases).collect()
}

/// One flip on or next to each border, where a neighbour is missed or wraps around.
fn single_flips(grid: &Grid) -> Vec<Named> {
    let near_ends =
        |length: usize| (0..length).filter(move |index| *index < 2 || index + 2 >= length);
    let goals = grid.goals();
    let mut cases = Vec::new();
    for line in near_ends(grid.lines) {
        for column in near_ends(grid.columns) {
            let (cell, goal) = (line * grid.columns + column, goals[(line + column) % goals.len()]);
            let name = format!("flip-{}-{}", grid.surface.cell_noun, cell + 1);
            cases.push((name, grid.play(goal, 1 << cell)));
        }
    }
    cases
}

/// For each answer above 1, a case whose best solution flips the first cell and one whose does not.
/// Most solutions guess that flip and derive the others.
fn every_answer(grid: &Grid) -> Vec<Named> {
    let (mut dice, mut found) = (Dice::new(0), BTreeMap::new());
    let (goals, mut cells) = (grid.goals(), Vec::from_iter(0..grid.cells()));
    for _ in 0..DRAWS {
        dice.shuffle(&mut cells);
        let flips = cells[..=dice.below(cells.len())].iter().map(|cell| 1 << cell).sum();
        let case = grid.play(*dice.pick(&goals), flips);
        if let Some(best) = (grid.best_flips)(case).filter(|best| best.count_ones() > 1) {
            found.entry((best.count_ones(), best & 1)).or_insert(case);
        }
    }
    let mut found = Vec::from_iter(found);
    if found.len() > MOST_IN_PAIRS {
        found.dedup_by_key(|((answer, _), _)| *answer);
    }
    found.into_iter().map(|((answer, _), case)| (format!("{answer}-flips"), case)).collect()
}

/// Regular cases, which may be impossible. A solution finds that out in the last line.
fn patterns(grid: &Grid) -> Vec<Named> {
    let (all, last) = (grid.all_cells(), grid.cells() - 1);
    let is_dark = |cell: &usize| (cell / grid.columns + cell % grid.columns).is_multiple_of(2);
    let chequered: u64 = (0..=last).filter(is_dark).map(|cell| 1 << cell).sum();
    let mut cases = vec![
        ("flip-both-ends".into(), grid.play(0, 1 | 1 << last)),
        ("every-cell-set".into(), all),
    ];
    let last_line = grid.cells() - grid.columns..=last;
    let lone_cells: BTreeSet<_> = once(0).chain(last_line.rev().take(4)).collect();
    for cell in lone_cells {
        cases.push((format!("only-{}-{}", grid.surface.cell_noun, cell + 1), 1 << cell));
    }
    cases.extend([
        ("all-but-the-first".into(), all ^ 1),
        ("chequered".into(), chequered),
        ("chequered-the-other-way".into(), all ^ chequered),
    ]);
    cases
}

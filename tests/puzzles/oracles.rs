//! The solvers against searches of the games' real moves, which share no logic with them.

use std::collections::{HashSet, VecDeque};

use dropsolve::Width;

use crate::*;

/// The distance of every state from the nearest goal.
fn breadth_first(cells: usize, goals: &[usize], moves: &[usize]) -> Answers {
    let mut distance = vec![None; 1 << cells];
    goals.iter().for_each(|&goal| distance[goal] = Some(0));
    let mut queue: VecDeque<usize> = goals.iter().copied().collect();
    while let Some(state) = queue.pop_front() {
        for next in moves.iter().map(|turned| state ^ turned) {
            if distance[next].is_none() {
                distance[next] = distance[state].map(|steps| steps + 1);
                queue.push_back(next);
            }
        }
    }
    distance
}

fn grid_moves(rows: usize, columns: usize) -> Vec<usize> {
    let apart = |a: usize, b: usize| {
        (a / columns).abs_diff(b / columns) + (a % columns).abs_diff(b % columns)
    };
    let cells = 0..rows * columns;
    cells
        .clone()
        .map(|a| cells.clone().filter(|&b| apart(a, b) <= 1).map(|b| 1 << b).sum())
        .collect()
}

fn census(answers: &Answers) -> (usize, Option<u32>) {
    (answers.iter().flatten().count(), answers.iter().flatten().copied().max())
}

#[test]
fn every_row_of_twenty_bowls() {
    let answers = solve(every_case(20, ["0 ", "1 "])).unwrap();
    assert!(answers == breadth_first(20, &[0], &grid_moves(1, 20)));
    assert_eq!(census(&answers), (524_288, Some(13)));
}

#[test]
fn every_row_of_every_width_up_to_sixteen() {
    for width in 1..=16 {
        let expected = breadth_first(width, &[0], &grid_moves(1, width));
        for (options, symbols) in [(Width::Exactly(width), ["0 ", "1 "]), (Width::Any, ["0", "1"])]
        {
            let answers = solve_with(every_case(width, symbols).as_bytes(), &with_width(options));
            assert!(answers.unwrap() == expected, "width {width}, {options:?}");
        }
    }
}

#[test]
fn every_board() {
    let answers = solve(every_case(16, ["w", "b"])).unwrap();
    assert!(answers == breadth_first(16, &[0, 0xffff], &grid_moves(4, 4)));
    assert_eq!(census(&answers), (4096, Some(6)));
}

/// Whether some sequence of legal moves gets a stone onto the root.
fn is_winnable(children: &[Vec<usize>], stones: u32) -> bool {
    let (mut seen, mut pending) = (HashSet::from([0_u32]), vec![0_u32]);
    while let Some(occupied) = pending.pop() {
        for (node, below) in children.iter().enumerate() {
            let below: u32 = below.iter().map(|child| 1 << child).sum();
            let next = occupied & !below | 1 << node;
            if occupied & below == below && next.count_ones() <= stones && seen.insert(next) {
                pending.push(next);
            }
        }
    }
    seen.iter().any(|occupied| occupied & 1 == 1)
}

/// Every ordered tree up to a size, as lists of parents in breadth-first order.
fn every_shape(most_nodes: usize) -> Vec<Vec<usize>> {
    let mut shapes = vec![Vec::new()];
    let mut next = 0;
    while let Some(shape) = shapes.get(next).filter(|shape| shape.len() + 1 < most_nodes).cloned() {
        let parents = shape.last().copied().unwrap_or(0)..=shape.len();
        shapes.extend(parents.map(|parent| [&shape[..], &[parent]].concat()));
        next += 1;
    }
    shapes
}

#[test]
fn every_tree_shape_up_to_ten_nodes() {
    let trees: Vec<_> = every_shape(10).iter().map(|parents| children_of(parents)).collect();
    assert_eq!(trees.len(), 1 + 1 + 2 + 5 + 14 + 42 + 132 + 429 + 1430 + 4862);
    let text: String = trees.iter().map(|tree| tree_text(tree)).collect();
    let expected: Answers =
        trees.iter().map(|tree| (1..).find(|&stones| is_winnable(tree, stones))).collect();
    assert!(solve(format!("{}\n{text}", trees.len())).unwrap() == expected);
}

#[test]
fn a_million_nodes_in_any_shape() {
    let size = (1 << 20) - 1;
    let need = |parent: fn(usize) -> usize| {
        let parents: Vec<usize> = (1..size).map(parent).collect();
        solve(format!("1\n{}", tree_text(&children_of(&parents)))).unwrap()
    };
    assert_eq!(need(|node| node - 1), [Some(1)]);
    assert_eq!(need(|_| 0), [Some(size as u32 - 1)]);
    assert_eq!(need(|node| (node - 1) / 2), [Some(20)]);
}

#[test]
fn a_row_of_three_million_bowls() {
    let answers = solve_with("1".repeat(3_000_000).as_bytes(), &with_width(Width::Any));
    assert_eq!(answers.unwrap(), [Some(1_000_000)]);
}

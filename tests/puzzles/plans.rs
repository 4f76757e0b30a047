//! Every plan, replayed by the game's rules.

use std::io;
use std::process::Command;

use dropsolve::{FlipPlan, Plan, Sink, Width};

use crate::reference::turn;
use crate::*;

struct Plans(Vec<(Answer, Plan)>);

impl Sink for Plans {
    fn answers(&mut self, answers: &[Answer]) -> io::Result<()> {
        assert!(answers.is_empty(), "an answer came without its plan");
        Ok(())
    }

    fn wants_plan(&self, _: usize) -> bool {
        true
    }

    fn planned(&mut self, answer: Answer, plan: &Plan) -> io::Result<()> {
        self.0.push((answer, plan.clone()));
        Ok(())
    }
}

/// The plans, whose answers are those that come without plans.
fn plans(text: &str) -> Vec<(Answer, Plan)> {
    let (mut plans, options) = (Plans(Vec::new()), with_width(Width::Any));
    dropsolve::solve(text.as_bytes(), &options, &mut plans).unwrap();
    let answers: Answers = plans.0.iter().map(|(answer, _)| answer.number()).collect();
    assert!(Ok(answers) == solve_with(text.as_bytes(), &options));
    plans.0
}

fn generated(arguments: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dropsolve"));
    let output =
        command.args(["generate", "--seed", "7"]).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn replay_flips(line: &str, answer: Answer, plan: &FlipPlan, goals: &[bool]) {
    let start: Vec<bool> = line.chars().filter(|&c| c != ' ').map(|c| "1b".contains(c)).collect();
    let columns = if goals.len() == 2 { 4 } else { start.len() };
    match &plan.flips {
        Ok(flips) => {
            let (mut cells, mut shown) = (start.clone(), plan.cells.clone());
            for &number in flips {
                turn(&mut cells, columns, number as usize - 1);
                plan.play(&mut shown, number);
                assert_eq!(shown, cells);
            }
            assert!(goals.iter().any(|&goal| cells.iter().all(|&cell| cell == goal)), "{line}");
            assert_eq!(answer.number(), Some(flips.len() as u32));
        }
        Err(witness) => {
            let is_odd = |cells: &[bool]| {
                witness.iter().filter(|&&number| cells[number as usize - 1]).count() % 2 == 1
            };
            assert!(answer == Answer::IMPOSSIBLE && is_odd(&start), "{line}");
            assert!(goals.iter().all(|&goal| !is_odd(&vec![goal; start.len()])));
            for flipped in 0..start.len() {
                let mut cells = start.clone();
                turn(&mut cells, columns, flipped);
                assert!(is_odd(&cells), "{line}");
            }
        }
    }
}

#[test]
fn flips_reach_the_goal_or_a_parity_shows_that_none_can() {
    let rows = (1..=12).map(|width| every_case(width, ["0 ", "1 "])).collect::<String>()
        + &generated("bowls --cases 300 --width 1-300");
    for (text, goals) in [(rows, &[false][..]), (every_case(16, ["w", "b"]), &[false, true])] {
        let plans = plans(&text);
        assert_eq!(plans.len(), text.lines().count());
        for (line, (answer, plan)) in text.lines().zip(plans) {
            let Plan::Flips(plan) = plan else { panic!("{line}") };
            replay_flips(line, answer, &plan, goals);
        }
    }
}

#[test]
fn stones_reach_the_root_with_exactly_the_stated_number() {
    for shape in ["random", "chain", "star", "binary"] {
        let text = generated(&format!("stone --cases 200 --nodes 1-300 --shuffle --shape {shape}"));
        let mut lines = text
            .lines()
            .skip(1)
            .map(|line| line.split(' ').map(|n| n.parse().unwrap()).collect::<Vec<usize>>());
        for (answer, plan) in plans(&text) {
            let Plan::Stones(plan) = plan else { panic!() };
            let size = lines.next().unwrap()[0];
            let records: Vec<_> = lines.by_ref().take(size).collect();
            let (mut has_stone, mut most) = (vec![false; size + 1], 0);
            for step in plan.steps() {
                for &child in &records[step.node as usize - 1][2..] {
                    assert!(std::mem::take(&mut has_stone[child]), "child {child} has no stone");
                }
                assert!(!std::mem::replace(&mut has_stone[step.node as usize], true));
                assert_eq!(step.in_use, has_stone.iter().filter(|&&stone| stone).count());
                most = most.max(step.in_use as u32);
            }
            assert!(has_stone[1]);
            assert_eq!(answer.number(), Some(most));
        }
        assert_eq!(lines.next(), None);
    }
}

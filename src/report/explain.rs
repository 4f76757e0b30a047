//! The moves of every case, in words.

use std::io::{self, Write};
use std::path::Path;

use super::Report;
use super::output::Output;
use crate::puzzle::{Answer, FlipPlan, Plan, Puzzle, Refusal, Sink, StonePlan, Summary};
use crate::text::{counted, shown};

/// The most cells of one line that are shown. All of a long row after each flip would be quadratic.
const WINDOW: usize = 40;
/// The most numbers that one sentence lists.
const MOST_LISTED: usize = 30;

/// Writes each answer with the moves that reach it.
pub struct Explanation<W> {
    output: Output<W>,
    nouns: [&'static str; 2],
    cases: u64,
}

impl<W: Write> Explanation<W> {
    /// A report that writes to `destination`, under the name of `file` if there is one.
    pub fn new(destination: W, file: Option<&Path>) -> Self {
        let mut output = Output::new(destination);
        output.held().extend(
            file.into_iter().flat_map(|file| format!("==> {} <==\n", shown(file)).into_bytes()),
        );
        Self { output, nouns: [""; 2], cases: 0 }
    }

    fn heading(&mut self, answer: Answer) -> io::Result<()> {
        let [case_noun, answer_noun] = self.nouns;
        self.cases += 1;
        let gap = if self.cases > 1 { "\n" } else { "" };
        writeln!(
            self.output.held(),
            "{gap}{case_noun} {}: {}",
            self.cases,
            cost(answer, answer_noun)
        )
    }

    fn flips(&mut self, plan: &FlipPlan) -> io::Result<()> {
        let mut cells = plan.cells.clone();
        let noun = plan.surface.cell_noun;
        let digits = cells.len().ilog10() as usize + 1;
        let held = self.output.held();
        write!(held, "  {:1$}  ", "start", "flip ".len() + noun.len() + 1 + digits)?;
        state(held, plan, &cells, 0)?;
        match &plan.flips {
            Ok(flips) => flips.iter().try_for_each(|&number| {
                plan.play(&mut cells, number);
                let held = self.output.held();
                for part in ["  flip ", noun, " "] {
                    held.extend_from_slice(part.as_bytes());
                }
                let end = held.len() + digits + 2;
                push_number(held, number);
                held.resize(end, b' ');
                state(held, plan, &cells, number as usize - 1)?;
                self.output.pass_on_if_full()
            }),
            Err(witness) => {
                reason(plan, witness).iter().try_for_each(|line| writeln!(held, "  {line}"))
            }
        }
    }

    fn stones(&mut self, plan: &StonePlan) -> io::Result<()> {
        plan.steps().try_for_each(|step| {
            let held = self.output.held();
            if let [first, others @ ..] = &step.lifted[..] {
                held.extend_from_slice(b"  lift from ");
                push_number(held, *first);
                for &child in others {
                    held.extend_from_slice(b", ");
                    push_number(held, child);
                }
                held.extend_from_slice(b" and put a stone on node ");
            } else {
                held.extend_from_slice(b"  put a stone on leaf ");
            }
            push_number(held, step.node);
            held.extend_from_slice(b" (");
            push_number(held, step.in_use as u32);
            held.extend_from_slice(b" in use)\n");
            self.output.pass_on_if_full()
        })
    }
}

impl<W: Write> Sink for Explanation<W> {
    fn begin(&mut self, puzzle: Puzzle) -> io::Result<()> {
        self.nouns = [puzzle.case_noun(), puzzle.answer_noun()];
        Ok(())
    }

    fn answers(&mut self, answers: &[Answer]) -> io::Result<()> {
        answers.iter().try_for_each(|&answer| self.heading(answer))
    }

    fn wants_plan(&self, _size: usize) -> bool {
        true
    }

    fn planned(&mut self, answer: Answer, plan: &Plan) -> io::Result<()> {
        self.heading(answer)?;
        match plan {
            Plan::Flips(plan) => self.flips(plan)?,
            Plan::Stones(plan) => self.stones(plan)?,
        }
        self.output.pass_on_if_full()
    }
}

impl<W: Write> Report for Explanation<W> {
    fn finish(&mut self, verdict: Result<&Summary, &Refusal>) -> io::Result<()> {
        if verdict.is_ok() { self.output.pass_on() } else { Ok(()) }
    }
}

/// An answer with its unit: `3 flips`, or `Impossible`.
pub fn cost(answer: Answer, noun: &str) -> String {
    answer.number().map_or_else(|| answer.to_string(), |number| counted(number, noun))
}

/// Why a case is impossible, as sentences that a person can check.
pub fn reason(plan: &FlipPlan, witness: &[u32]) -> [String; 3] {
    let noun = plan.surface.cell_noun;
    let state = plan.surface.states[1];
    let set = witness.iter().filter(|&&number| plan.cells[number as usize - 1]).count();
    let mut listed = Vec::new();
    for &number in &witness[..witness.len().min(MOST_LISTED)] {
        listed.extend_from_slice(if listed.is_empty() { b"" } else { b", " });
        push_number(&mut listed, number);
    }
    let more = match witness.last() {
        Some(last) if witness.len() > MOST_LISTED => format!(", and so on up to {last}"),
        _ => String::new(),
    };
    let goal =
        if plan.surface.either_goal { format!("0 or {}", witness.len()) } else { "0".into() };
    let verb = if set == 1 { "is" } else { "are" };
    [
        format!("Look at {noun}s {}{more}.", String::from_utf8_lossy(&listed)),
        format!("{set} of them {verb} {state}, and every flip turns an even number of them."),
        format!("So that count stays odd, but the goal needs {goal}."),
    ]
}

/// Writes the cells on one line. Of a long row it writes those near index `focus`.
fn state(out: &mut Vec<u8>, plan: &FlipPlan, cells: &[bool], focus: usize) -> io::Result<()> {
    let symbol = |&cell: &bool| plan.surface.symbols[usize::from(cell)] as u8;
    if plan.columns < cells.len() {
        for line in cells.chunks(plan.columns) {
            out.extend(line.iter().map(symbol).chain([b' ']));
        }
    } else {
        let start = focus.saturating_sub(WINDOW / 2).min(cells.len().saturating_sub(WINDOW));
        let near = &cells[start..cells.len().min(start + WINDOW)];
        out.extend(near.iter().flat_map(|cell| [symbol(cell), b' ']));
        if near.len() < cells.len() {
            write!(out, "({}s {} to {}) ", plan.surface.cell_noun, start + 1, start + WINDOW)?;
        }
    }
    out.pop();
    out.push(b'\n');
    Ok(())
}

fn push_number(out: &mut Vec<u8>, number: u32) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

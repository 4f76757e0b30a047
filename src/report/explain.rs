//! The moves of every case, in words.

use std::io::{self, Write};
use std::path::Path;

use super::Report;
use super::output::Output;
use crate::puzzle::{Answer, FlipPlan, Plan, Puzzle, Refusal, Sink, StonePlan, Summary, Surface};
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
        push(
            self.output.held(),
            [
                gap,
                case_noun,
                " ",
                digits().format(self.cases),
                ": ",
                &cost(answer, answer_noun),
                "\n",
            ],
        );
        self.output.pass_on_if_full()
    }

    fn flips(&mut self, plan: &FlipPlan) -> io::Result<()> {
        let mut cells = plan.cells.clone();
        let noun = plan.surface.cell_noun;
        let indent = "  flip ".len() + noun.len() + digits().format(cells.len()).len() + 3;
        let mut step = |caption: [&str; 4], cells: &[bool], focus: usize| {
            let held = self.output.held();
            let end = held.len() + indent;
            push(held, caption);
            held.resize(end, b' ');
            state(held, plan, cells, focus)?;
            self.output.pass_on_if_full()
        };
        step(["  start", "", "", ""], &cells, 0)?;
        for &number in plan.flips.iter().flatten() {
            plan.play(&mut cells, number);
            step(["  flip ", noun, " ", digits().format(number)], &cells, number as usize - 1)?;
        }
        if let Err(witness) = &plan.flips {
            reason(self.output.held(), plan, witness, ["  ", "\n"]);
        }
        Ok(())
    }

    fn stones(&mut self, plan: &StonePlan) -> io::Result<()> {
        plan.steps().try_for_each(|step| {
            let held = self.output.held();
            if step.lifted.is_empty() {
                push(held, ["  put a stone on leaf "]);
            } else {
                push(held, ["  lift from "]);
                push_list(held, &step.lifted);
                push(held, [" and put a stone on node "]);
            }
            push(
                held,
                [digits().format(step.node), " (", digits().format(step.in_use), " in use)\n"],
            );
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

/// Says why a case is impossible, in three sentences that a person can check. `around` stands
/// before and after each.
pub fn reason(out: &mut Vec<u8>, plan: &FlipPlan, witness: &[u32], [before, after]: [&str; 2]) {
    let Surface { cell_noun, states: [_, state], either_goal, .. } = *plan.surface;
    push(out, [before, "Look at ", cell_noun, "s "]);
    push_list(out, &witness[..witness.len().min(MOST_LISTED)]);
    if let Some(&last) = witness.last().filter(|_| witness.len() > MOST_LISTED) {
        push(out, [", and so on up to ", digits().format(last)]);
    }
    let set = witness.iter().filter(|&&number| plan.cells[number as usize - 1]).count();
    let verb = if set == 1 { " is " } else { " are " };
    push(out, [".", after, before, "Of those, ", digits().format(set), verb, state]);
    push(out, [", and every flip turns an even number of them.", after]);
    push(out, [before, "So that count stays odd, but the goal needs 0"]);
    if either_goal {
        push(out, [" or ", digits().format(witness.len())]);
    }
    push(out, [".", after]);
}

/// Writes the cells on one line. Of a long row it writes those near index `focus`.
fn state(out: &mut Vec<u8>, plan: &FlipPlan, cells: &[bool], focus: usize) -> io::Result<()> {
    let symbol = |&cell: &bool| plan.surface.symbols[usize::from(cell)] as u8;
    if plan.columns < cells.len() {
        for line in cells.chunks(plan.columns) {
            out.extend(line.iter().map(symbol));
            out.push(b' ');
        }
    } else {
        let start = focus.saturating_sub(WINDOW / 2).min(cells.len().saturating_sub(WINDOW));
        let near = &cells[start..cells.len().min(start + WINDOW)];
        let end = out.len();
        out.resize(end + near.len() * 2, b' ');
        out[end..].chunks_exact_mut(2).zip(near).for_each(|(spelt, cell)| spelt[0] = symbol(cell));
        if near.len() < cells.len() {
            write!(out, "({}s {} to {}) ", plan.surface.cell_noun, start + 1, start + WINDOW)?;
        }
    }
    out.pop();
    out.push(b'\n');
    Ok(())
}

/// An explanation is hundreds of bytes a case, and `write!` would take most of its time.
#[inline(always)]
fn push<const PARTS: usize>(out: &mut Vec<u8>, parts: [&str; PARTS]) {
    parts.iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
}

fn push_list(out: &mut Vec<u8>, numbers: &[u32]) {
    for (index, &number) in numbers.iter().enumerate() {
        if index > 0 {
            push(out, [", "]);
        }
        push(out, [digits().format(number)]);
    }
}

fn digits() -> itoa::Buffer {
    itoa::Buffer::new()
}

//! The moves of every case, and the reasons for them, in words.

use std::io::{self, Write};
use std::path::Path;

use super::output::Output;
use super::wording::{cost, digits, push};
use super::{Report, explain_flips, explain_stones};
use crate::puzzle::{Answer, Plan, Puzzle, Refusal, Sink, Summary};
use crate::text::shown;

/// Writes each answer with the moves that reach it.
pub struct Explanation<W> {
    output: Output<W>,
    nouns: [&'static str; 2],
    next_case: u64,
    is_first: bool,
}

impl<W: Write> Explanation<W> {
    /// A report that writes to `destination`, under the name of `file` if there is one.
    pub fn new(destination: W, file: Option<&Path>) -> Self {
        let mut output = Output::new(destination);
        if let Some(file) = file {
            push(output.held(), ["==> ", &shown(file), " <==\n"]);
        }
        Self { output, nouns: [""; 2], next_case: 1, is_first: true }
    }

    fn heading(&mut self, answer: Answer) -> io::Result<()> {
        let [case_noun, answer_noun] = self.nouns;
        let (gap, held) = (if self.is_first { "" } else { "\n" }, self.output.held());
        push(held, [gap, case_noun, " ", digits().format(self.next_case), ": "]);
        push(held, [&cost(answer, answer_noun), "\n"]);
        (self.next_case, self.is_first) = (self.next_case + 1, false);
        self.output.pass_on_if_full()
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
        let is_first = self.is_first;
        self.heading(answer)?;
        match plan {
            Plan::Flips(plan) => explain_flips::write(&mut self.output, plan),
            Plan::Stones(plan) => explain_stones::write(&mut self.output, plan, is_first),
        }
    }
}

impl<W: Write> Report for Explanation<W> {
    fn number_from(&mut self, case: u64) {
        self.next_case = case;
    }

    fn finish(&mut self, verdict: Result<&Summary, &Refusal>) -> io::Result<()> {
        if verdict.is_ok() { self.output.pass_on() } else { Ok(()) }
    }
}

//! Keeps all but one case out of a report. The whole file is still read, and may be refused.

use std::io;

use super::Report;
use crate::puzzle::{Answer, Plan, Puzzle, Refusal, Sink, Summary};
use crate::text::counted;

/// Passes on the case with one number, from 1.
pub struct OneCase<'a> {
    report: &'a mut dyn Report,
    number: u64,
    seen: u64,
}

impl<'a> OneCase<'a> {
    /// Narrows `report` to case `number`. Finishing is an error if the file has no such case.
    pub fn new(report: &'a mut dyn Report, number: u64) -> Self {
        report.number_from(number);
        Self { report, number, seen: 0 }
    }
}

impl Sink for OneCase<'_> {
    fn begin(&mut self, puzzle: Puzzle) -> io::Result<()> {
        self.report.begin(puzzle)
    }

    fn answers(&mut self, answers: &[Answer]) -> io::Result<()> {
        let index = self.number.checked_sub(self.seen + 1);
        self.seen += answers.len() as u64;
        match index.and_then(|index| answers.get(usize::try_from(index).ok()?)) {
            Some(&answer) => self.report.answers(&[answer]),
            None => Ok(()),
        }
    }

    fn wants_plan(&self, size: usize) -> bool {
        self.seen < self.number && self.report.wants_plan(size)
    }

    fn cases_before_plans(&self) -> u64 {
        self.number.saturating_sub(self.seen + 1)
    }

    fn planned(&mut self, answer: Answer, plan: &Plan) -> io::Result<()> {
        self.seen += 1;
        if self.seen == self.number { self.report.planned(answer, plan) } else { Ok(()) }
    }
}

impl Report for OneCase<'_> {
    fn finish(&mut self, verdict: Result<&Summary, &Refusal>) -> io::Result<()> {
        match verdict {
            Ok(summary) if summary.cases < self.number => {
                let noun = summary.puzzle.case_noun();
                let all = counted(summary.cases, noun);
                Err(io::Error::other(format!("it has {all}, so no {noun} {}", self.number)))
            }
            _ => self.report.finish(verdict),
        }
    }

    fn fail(&mut self, fault: &io::Error) -> io::Result<()> {
        self.report.fail(fault)
    }
}

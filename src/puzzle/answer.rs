//! Answers, and their way out of a solver.

use std::{fmt, io};

use super::{Plan, Puzzle};

/// The answer to one case: a number, or `Impossible`, which is greater than any number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Answer(u32);

impl Answer {
    /// No sequence of moves reaches the goal.
    pub const IMPOSSIBLE: Self = Self(u32::MAX);

    /// The answer `number`.
    pub const fn new(number: u32) -> Self {
        Self(number)
    }

    /// The number, unless the case is impossible.
    pub fn number(self) -> Option<u32> {
        (self != Self::IMPOSSIBLE).then_some(self.0)
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.number() {
            Some(number) => number.fmt(formatter),
            None => formatter.pad("Impossible"),
        }
    }
}

/// Receives a file's answers, in order.
pub trait Sink {
    /// Called once, before any answer.
    fn begin(&mut self, _puzzle: Puzzle) -> io::Result<()> {
        Ok(())
    }

    /// Takes the next answers.
    fn answers(&mut self, answers: &[Answer]) -> io::Result<()>;

    /// Whether the next case, of `size` nodes or cells, should go to [`Sink::planned`].
    fn wants_plan(&self, _size: usize) -> bool {
        false
    }

    /// Takes the next answer with its plan.
    fn planned(&mut self, answer: Answer, _plan: &Plan) -> io::Result<()> {
        self.answers(&[answer])
    }
}

impl Sink for Vec<Answer> {
    fn answers(&mut self, answers: &[Answer]) -> io::Result<()> {
        self.extend_from_slice(answers);
        Ok(())
    }
}

/// Counts answers and passes them to the sink in batches.
pub(super) struct Answers<'a> {
    sink: &'a mut dyn Sink,
    batch: Vec<Answer>,
    count: u64,
    /// See [`super::Summary::open_ended`].
    pub open_ended: bool,
    pub has_count: bool,
}

impl<'a> Answers<'a> {
    const BATCH: usize = 512;

    pub fn new(sink: &'a mut dyn Sink) -> Self {
        Self { sink, batch: Vec::new(), count: 0, open_ended: false, has_count: false }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn wants_plan(&self, size: usize) -> bool {
        self.sink.wants_plan(size)
    }

    /// Adds the answer to a case of `size` nodes or cells. `plan` runs only if the sink asks.
    #[inline(always)]
    pub fn push(
        &mut self,
        answer: Answer,
        size: usize,
        plan: impl FnOnce() -> Plan,
    ) -> io::Result<()> {
        if !self.wants_plan(size) {
            self.count += 1;
            self.batch.push(answer);
            return self.flush_if_full();
        }
        self.flush()?;
        self.count += 1;
        self.sink.planned(answer, &plan())
    }

    #[inline(always)]
    pub fn extend(&mut self, answers: impl ExactSizeIterator<Item = Answer>) -> io::Result<()> {
        let start = self.batch.len();
        self.count += answers.len() as u64;
        // A plain loop is inlined into the caller's vector code; `Vec::extend` may not be.
        self.batch.resize(start + answers.len(), Answer::IMPOSSIBLE);
        for (slot, answer) in self.batch[start..].iter_mut().zip(answers) {
            *slot = answer;
        }
        self.flush_if_full()
    }

    /// Hands over the last batch and returns the number of answers.
    pub fn finish(mut self) -> io::Result<u64> {
        self.flush()?;
        Ok(self.count)
    }

    #[inline(always)]
    fn flush_if_full(&mut self) -> io::Result<()> {
        if self.batch.len() >= Self::BATCH { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.answers(&self.batch)?;
        self.batch.clear();
        Ok(())
    }
}

//! What every form of report can do.

use std::io;

use crate::puzzle::{Refusal, Sink, Summary};

/// The account of one file, in one format.
pub trait Report: Sink {
    /// Says which case of the file the first answer belongs to, if that is not case 1.
    fn number_from(&mut self, _case: u64) {}

    /// Called once, after the last answer.
    fn finish(&mut self, verdict: Result<&Summary, &Refusal>) -> io::Result<()>;

    /// Called instead, if a fault of the machine has stopped the work.
    fn fail(&mut self, fault: &io::Error) -> io::Result<()> {
        self.finish(Err(&Refusal::new(fault.to_string(), "this is no fault of the file")))
    }
}

//! The verdict on one run.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use serde::Serialize;

use super::comparison::Comparison;
use super::program::{Ending, Run};
use crate::puzzle::{Answer, Sink};

/// Of an output that is over the limit, this much shows what it is.
const FLOOD_KEPT: usize = 1 << 10;

/// How a run can fail.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    WrongAnswer,
    TimeLimit,
    RuntimeError,
    OutputLimit,
}

/// An input on which a program fails, and what it did.
pub struct Failure {
    pub kind: FailureKind,
    /// What went wrong, in words.
    pub reason: String,
    pub input: Vec<u8>,
    pub expected: Vec<Answer>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl FailureKind {
    pub fn title(self) -> &'static str {
        match self {
            Self::WrongAnswer => "Wrong answer",
            Self::TimeLimit => "Time limit",
            Self::RuntimeError => "Runtime error",
            Self::OutputLimit => "Output limit",
        }
    }
}

impl Failure {
    /// The failure in a run, if it has one. An abandoned run has none.
    pub fn of(run: Run, input: Vec<u8>, expected: Vec<Answer>) -> io::Result<Option<Self>> {
        let Run { ending, mut stdout, stderr } = run;
        let (kind, reason) = match ending {
            Ending::Abandoned => return Ok(None),
            Ending::OutOfTime => {
                (FailureKind::TimeLimit, "the program had not ended in time".into())
            }
            Ending::TooMuchOutput => {
                stdout.truncate(FLOOD_KEPT);
                (FailureKind::OutputLimit, "the program printed far more than its answers".into())
            }
            Ending::Exited(status) if !status.success() => {
                (FailureKind::RuntimeError, crash(status))
            }
            Ending::Exited(_) => {
                let mut comparison = Comparison::new(&stdout[..]);
                comparison.answers(&expected)?;
                let Some(difference) = comparison.into_difference()? else { return Ok(None) };
                (FailureKind::WrongAnswer, difference.describe("the output"))
            }
        };
        Ok(Some(Self { kind, reason, input, expected, stdout, stderr }))
    }
}

fn crash(status: ExitStatus) -> String {
    match (status.code(), status.signal().and_then(signal_hook::low_level::signal_name)) {
        (Some(code), _) => format!("the program exited with status {code}"),
        (None, Some(signal)) => format!("the program was killed by {signal}"),
        (None, None) => format!("the program ended with {status}"),
    }
}

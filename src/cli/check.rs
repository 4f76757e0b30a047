//! `dropsolve check`

use std::fmt::Write;
use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use clap::Args;

use super::terminal::{self, BAD, GOOD};
use super::{Exit, ReadingFlags, named_config};
use crate::grade::check::{self, Extras, Finding, Test};
use crate::report::Diagnostic;
use crate::text::{counted, shown};

/// Compare inputs with the answer files beside them
#[derive(Args)]
#[command(after_help = "\
An input is a file called *.in or by a number, or any file that has an answer file. 1.in is compared
with each of 1.ans, 1.out and 1.a that exists, and 01 with 01.a.

Examples:
  dropsolve check tests/             Check a test set
  dropsolve check --write tests/     Also create the answer files that are missing
  dropsolve check --strict tests/    Also validate the inputs as the judge would")]
pub struct Check {
    /// Inputs, or folders to search
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    reading: ReadingFlags,
    /// Create the missing answer files; none is overwritten
    #[arg(long)]
    write: bool,
    /// Also hold the inputs to the judge's own limits and exact layout
    #[arg(long)]
    strict: bool,
}

#[derive(Default)]
struct Tally {
    matching: usize,
    differing: usize,
    refused: usize,
    unanswered: usize,
    written: usize,
    faults: usize,
}

impl Check {
    pub fn run(self, config: Option<PathBuf>) -> anyhow::Result<Exit> {
        let config = named_config(config)?;
        let reading = self.reading.over(&config);
        let extras = Extras { write: self.write, strict: self.strict };
        let tests = check::find(&self.paths)?;
        let findings = in_parallel(&tests, config.workers(), |test| test.run(&reading, extras));

        let (mut tally, mut text) = (Tally::default(), String::new());
        for (test, finding) in tests.iter().zip(findings) {
            tally.add(test, finding, &mut text)?;
        }
        let exit = match tally {
            Tally { faults: 1.., .. } => Exit::Fault,
            Tally { differing: 1.., .. } | Tally { refused: 1.., .. } => Exit::Refused,
            Tally { matching: 0, written: 0, .. } => Exit::Fault,
            _ => Exit::Success,
        };
        terminal::print_verdict(text + &tally.summary(tests.len(), exit))?;
        if exit == Exit::Fault && tally.faults == 0 {
            terminal::error(
                "nothing was compared: no input has an answer file beside it (--write creates them)",
            );
        }
        Ok(exit)
    }
}

impl Tally {
    fn add(
        &mut self,
        test: &Test,
        finding: io::Result<Finding>,
        text: &mut String,
    ) -> std::fmt::Result {
        match finding {
            Ok(Finding::Compared(differences)) if differences.iter().all(Option::is_none) => {
                self.matching += 1
            }
            Ok(Finding::Compared(differences)) => {
                self.differing += 1;
                for (file, difference) in test.answer_files.iter().zip(differences) {
                    if let Some(difference) = difference {
                        writeln!(text, "{BAD}differs{BAD:#}: {}: {difference}", shown(file))?;
                    }
                }
            }
            Ok(Finding::NoAnswerFile) => self.unanswered += 1,
            Ok(Finding::Written(file)) => {
                self.written += 1;
                writeln!(text, "wrote {}", shown(file))?;
            }
            Ok(Finding::Refused(refusal)) => {
                self.refused += 1;
                writeln!(text, "{:#}", Diagnostic { file: &test.input, refusal: &refusal })?;
            }
            Err(error) => {
                self.faults += 1;
                terminal::error(error);
            }
        }
        Ok(())
    }

    fn summary(&self, inputs: usize, exit: Exit) -> String {
        let others = [
            (self.differing, "wrong"),
            (self.refused, "refused"),
            (self.unanswered, "with no answer file"),
            (self.written, "written"),
            (self.faults, "failed"),
        ];
        let others: String = others
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!(", {count} {what}"))
            .collect();
        let style = if exit == Exit::Success { GOOD } else { BAD };
        format!("{style}{}: {} right{others}{style:#}\n", counted(inputs, "input"), self.matching)
    }
}

/// Maps `items` in order. Each thread takes the next item, so a large one holds up no other.
fn in_parallel<T: Sync, R: Send + Sync>(
    items: &[T],
    threads: usize,
    map: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let results: Vec<OnceLock<R>> = items.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let work = || {
        while let Some((item, result)) = {
            let index = next.fetch_add(1, Ordering::Relaxed);
            items.get(index).zip(results.get(index))
        } {
            result.get_or_init(|| map(item));
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..threads.min(items.len()) {
            // With fewer threads, the others do more.
            let _ = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}

//! `dropsolve check`

use std::fmt::{self, Write};
use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use clap::Args;

use super::exit::Exit;
use super::flags::{ReadingFlags, named_config};
use super::terminal::{self, BAD, GOOD};
use crate::grade::{self, AnswerSource, Checker, Finding, Test};
use crate::report::Diagnostic;
use crate::resources::Resources;
use crate::text::{counted, shown};

/// Compare answer files or outputs with the right answers
#[derive(Args)]
#[command(after_help = "\
Inputs are paired with answers by name: 1.in with 1.ans or 1.out, 01 with 01.a,
input2.txt with output2.txt, in/3.txt with out/3.txt, and the like. An input
with no answers fails.

Examples:
  dropsolve check tests/                    Check a test set
  dropsolve check 1.in alice.out            Check one output
  dropsolve check tests/ --outputs alice/   Grade a folder of outputs
  dropsolve check --write tests/            Create the missing answer files
  dropsolve check --inputs-only --strict -  Validate an input as a judge would")]
pub struct Check {
    /// Inputs, outputs, or folders to search; - is standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    reading: ReadingFlags,
    /// Compare the outputs in this folder instead of the answer files; a missing one fails
    #[arg(long, value_name = "DIR", group = "answers")]
    outputs: Option<PathBuf>,
    /// Only validate the inputs
    #[arg(long, group = "answers")]
    inputs_only: bool,
    /// Create the missing answer files; none is overwritten
    #[arg(long, group = "answers")]
    write: bool,
    /// Also hold the inputs to the judge's own limits and exact layout
    #[arg(long)]
    strict: bool,
}

/// What was found, as it will be printed.
#[derive(Default)]
struct Tally {
    text: String,
    passed: usize,
    wrong: usize,
    refused: usize,
    unanswered: usize,
    written: usize,
    faults: usize,
}

impl Check {
    pub fn run(self, config: Option<PathBuf>) -> anyhow::Result<Exit> {
        let config = named_config(config)?;
        let reading = &self.reading.over(&config);
        let answers = match &self.outputs {
            Some(folder) => AnswerSource::In(folder),
            None if self.inputs_only => AnswerSource::Nowhere,
            None => AnswerSource::WithInputs,
        };
        let found = grade::find(&self.paths, answers, reading)?;
        let checker = Checker {
            reading,
            resources: &Resources::new(config.workers(), u64::MAX),
            strict: self.strict,
            compares_stated: answers == AnswerSource::WithInputs,
            write: self.write,
        };
        let findings = in_parallel(&found.tests, config.workers(), |test| checker.check(test));

        let mut tally = Tally::default();
        for (test, finding) in found.tests.iter().zip(findings) {
            tally.add(test, finding, answers)?;
        }
        for stray in &found.strays {
            writeln!(tally.text, "{BAD}no input{BAD:#}: {}", shown(stray))?;
        }
        let has_no_answers =
            answers == AnswerSource::WithInputs && tally.unanswered == found.tests.len();
        let exit = if tally.faults > 0 || has_no_answers {
            Exit::Fault
        } else if tally.wrong + tally.refused + tally.unanswered + found.strays.len() > 0 {
            Exit::Refused
        } else {
            Exit::Success
        };
        let style = if exit == Exit::Success { GOOD } else { BAD };
        let summary = tally.summary(found.tests.len(), found.strays.len(), answers);
        terminal::print_verdict(format_args!("{}{style}{summary}{style:#}\n", tally.text))?;
        if has_no_answers {
            terminal::error(
                "nothing was compared; --write creates answers, --inputs-only needs none",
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
        answers: AnswerSource,
    ) -> fmt::Result {
        let text = &mut self.text;
        match finding {
            Ok(Finding::Right) => self.passed += 1,
            Ok(Finding::Unanswered) if answers == AnswerSource::Nowhere => self.passed += 1,
            Ok(Finding::Unanswered) => {
                self.unanswered += 1;
                writeln!(text, "{BAD}no {}{BAD:#}: {}", noun(answers), shown(&test.input))?;
            }
            Ok(Finding::Wrong(differences)) => {
                self.wrong += 1;
                for (file, difference) in differences {
                    let difference = difference.describe("the file");
                    writeln!(text, "{BAD}differs{BAD:#}: {}: {difference}", shown(file))?;
                }
            }
            Ok(Finding::Written(file)) => {
                self.written += 1;
                writeln!(text, "wrote {}", shown(file))?;
            }
            Ok(Finding::Refused(refusal)) => {
                self.refused += 1;
                let file = grade::name_of(&test.input);
                writeln!(text, "{:#}", Diagnostic { file, refusal: &refusal })?;
            }
            Err(error) => {
                self.faults += 1;
                terminal::error(error);
            }
        }
        Ok(())
    }

    fn summary(&self, inputs: usize, strays: usize, answers: AnswerSource) -> String {
        let passed = if answers == AnswerSource::Nowhere { "valid" } else { "right" };
        let mut summary = format!("{}: {} {passed}", counted(inputs, "input"), self.passed);
        let others = [
            (self.wrong, "wrong"),
            (self.refused, "refused"),
            (self.unanswered, &format!("with no {}", noun(answers))),
            (self.written, "written"),
            (self.faults, "failed"),
        ];
        for (count, what) in others.iter().filter(|(count, _)| *count > 0) {
            summary += &format!(", {count} {what}");
        }
        if strays > 0 {
            summary += &format!("; {} with no input", counted(strays, noun(answers)));
        }
        summary
    }
}

fn noun(answers: AnswerSource) -> &'static str {
    if matches!(answers, AnswerSource::In(_)) { "output" } else { "answer file" }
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

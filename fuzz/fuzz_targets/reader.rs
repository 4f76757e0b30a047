//! Any bytes: no panic, every path and number of threads agree, and answers are the reference's.
#![no_main]

#[path = "../../tests/puzzles/reference.rs"]
mod reference;

use std::io;

use dropsolve::{Answer, Diagnostic, Error, Options, Plan, Puzzle, Sink, Width};

/// Takes every answer with its plan.
struct Planned(Vec<Option<u32>>);

impl Sink for Planned {
    fn answers(&mut self, answers: &[Answer]) -> io::Result<()> {
        self.0.extend(answers.iter().map(|answer| answer.number()));
        Ok(())
    }

    fn wants_plan(&self, _size: usize) -> bool {
        true
    }

    fn planned(&mut self, answer: Answer, plan: &Plan) -> io::Result<()> {
        assert_eq!(plan.moves().is_some(), answer != Answer::IMPOSSIBLE);
        self.answers(&[answer])
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The length picks the options, so that the corpus can be plain puzzle files.
    let width = [Width::Any, Width::Exactly(3), Width::Exactly(1)][bytes.len() % 3];
    let puzzle =
        [None, Some(Puzzle::Stone), Some(Puzzle::Bowls), Some(Puzzle::Flip)][bytes.len() % 4];
    for options in [Options::default(), Options { width, puzzle, ..Options::default() }] {
        #[cfg(fuzzing)]
        dropsolve::solve_every_way(bytes, &options, 2, bytes.len() / 7 + 1);
        let mut answers = Planned(Vec::new());
        match dropsolve::solve(bytes, &options, &mut answers) {
            Ok(summary) if options.width == Width::default() && !summary.is_page => {
                assert_eq!(reference::answers(bytes, summary.puzzle), Some(answers.0));
            }
            Ok(summary) => assert_eq!(summary.cases, answers.0.len() as u64),
            Err(Error::Refused(refusal)) => {
                let message = Diagnostic { file: "".as_ref(), refusal: &refusal }.to_string();
                assert!(!message.contains(|c: char| c.is_control() && c != '\n'));
            }
            Err(Error::Io(error)) => panic!("{error}"),
        }
    }
});

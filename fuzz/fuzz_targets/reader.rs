//! Any bytes: no panic, the fast paths agree with the general reader, and answers with the reference.
#![no_main]

#[path = "../../tests/puzzles/reference.rs"]
mod reference;

use std::io;

use dropsolve::puzzle::{self, Answer, Options, Puzzle, Summary, Width};
use dropsolve::report::{Diagnostic, Explanation};

type Solved = Result<(Summary, Vec<Option<u32>>), String>;

fn solve(bytes: &[u8], options: &Options) -> Solved {
    let mut answers: Vec<Answer> = Vec::new();
    match puzzle::solve(bytes, options, &mut answers) {
        Ok(summary) => Ok((summary, answers.iter().map(|answer| answer.number()).collect())),
        Err(puzzle::Error::Refused(refusal)) => {
            Err(Diagnostic { file: "".as_ref(), refusal: &refusal }.to_string())
        }
        Err(error) => panic!("{error}"),
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The length picks the options, so that the corpus can be plain puzzle files.
    let width = [Width::Any, Width::Exactly(3), Width::Exactly(1)][bytes.len() % 3];
    let puzzle =
        [None, Some(Puzzle::Stone), Some(Puzzle::Bowls), Some(Puzzle::Flip)][bytes.len() % 4];
    for options in [Options::default(), Options { width, puzzle, ..Options::default() }] {
        let solved = solve(bytes, &options);
        assert_eq!(solved, solve(bytes, &Options { vectors: None, ..options }));
        match solved {
            Err(message) => assert!(!message.contains(|c: char| c.is_control() && c != '\n')),
            Ok((summary, answers)) => {
                assert!(
                    puzzle::solve(bytes, &options, &mut Explanation::new(io::sink(), None)).is_ok()
                );
                if options.width == Width::default() && !summary.is_page {
                    assert_eq!(reference::answers(bytes, summary.puzzle), Some(answers));
                }
            }
        }
    }
});

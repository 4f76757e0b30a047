//! Answers the cases ahead on all idle cores.

use std::io;

use crossbeam_channel::unbounded;

use super::answer::Answer;
use super::sink::Answers;
use crate::text::{Cut, Reader, Splitter};

/// Answers as many parts as is safe, and moves `reader` past them.
///
/// `solve` answers all of one part. It says whether that went well, and left the solver with nothing
/// to remember for later cases or messages.
pub fn answer_in_parts(
    splitter: &mut Splitter,
    reader: &mut Reader,
    cut: Cut,
    declared: u64,
    answers: &mut Answers,
    solve: impl Fn(&mut Reader, &mut Answers) -> bool + Sync,
) -> io::Result<()> {
    // Fresh memory for each part would cost a third more time, in page faults.
    let (recycle, spare) = unbounded::<Vec<Answer>>();
    let solve_part = |reader: &mut Reader| {
        let mut found = spare.try_recv().unwrap_or_default();
        found.clear();
        let mut answers = Answers::new(&mut found);
        let is_sure = solve(reader, &mut answers) && answers.flush().is_ok();
        is_sure.then_some(found)
    };
    let end = answers.end_of_run(declared);
    splitter.read(reader, cut, solve_part, |found| {
        let fits_count = found.len() as u64 <= end - answers.count();
        if fits_count {
            answers.pass_on(&found)?;
        }
        let _ = recycle.send(found);
        Ok(fits_count)
    })
}

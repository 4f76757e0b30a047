//! A series of rows or boards, with or without a count above them.

use fearless_simd::{Level, dispatch};

use super::answer::Answer;
use super::opening::LoneNumber;
use super::plan::Plan;
use super::refusal::Error;
use super::rules::Job;
use super::sink::Answers;
use super::stated::StatedAnswers;
use super::wording;
use crate::text::{Bits, CellShape, Reader, Stencil};

/// A puzzle whose cases are cells with two states.
pub trait CellPuzzle {
    const CASE_NOUN: &'static str;

    fn shape(&self) -> CellShape;

    /// Reads one case into the empty `cells`, and stops at the end of its last line.
    fn read_case(&mut self, reader: &mut Reader, cells: &mut Bits) -> Result<(), Error>;

    /// Solves a case of `size` cells, 64 to a word.
    fn answer(&self, words: &[u64], size: usize) -> Answer;

    fn plan(&self, cells: &Bits) -> Plan;
}

/// Answers every case. `first` holds the first one if the puzzle has read it already.
pub fn solve<P: CellPuzzle>(
    puzzle: P,
    reader: &mut Reader,
    job: &Job,
    count: Option<&LoneNumber>,
    first: Option<Bits>,
    answers: &mut Answers,
) -> Result<(), Error> {
    if let Some(count) = count.filter(|count| count.value == 0) {
        return Err(wording::no_cases(count.spot.clone(), P::CASE_NOUN).into());
    }
    answers.has_count = count.is_some();
    let declared = count.map_or(u64::MAX, |count| count.value);
    let mut stated = StatedAnswers::new(puzzle.shape(), P::CASE_NOUN, job.may_state_answers);
    if let Some(cells) = &first {
        answer_one(&puzzle, cells, reader, &mut stated, answers)?;
    }
    // The solver is plain arithmetic, which the compiler spreads over the vectors that it may use.
    let level = reader.vectors().unwrap_or(Level::baseline());
    dispatch!(level, _ => read_all(puzzle, reader, declared, stated, answers))?;
    match count {
        Some(count) if answers.count() < declared => {
            let refusal = wording::too_few(declared, answers.count(), P::CASE_NOUN);
            Err(refusal.at(count.spot.clone()).into())
        }
        _ => Ok(()),
    }
}

#[inline(always)]
fn read_all<P: CellPuzzle>(
    mut puzzle: P,
    reader: &mut Reader,
    declared: u64,
    mut stated: StatedAnswers,
    answers: &mut Answers,
) -> Result<(), Error> {
    let (mut cells, mut repeats) = (Bits::default(), Repeats::default());
    while reader.next_data()? {
        if answers.count() == declared {
            return Err(wording::too_many(reader, declared, P::CASE_NOUN).into());
        }
        let start = reader.mark();
        cells.clear();
        puzzle.read_case(reader, &mut cells).map_err(|error| error.in_case(answers.count() + 1))?;
        answer_one(&puzzle, &cells, reader, &mut stated, answers)?;
        if repeats.is_due(answers.count())
            && !stated.are_possible()
            && !answers.wants_plan(cells.len())
        {
            reader.next_data()?;
            let stencil = reader.stencil_since(start, puzzle.shape().alphabet, cells.len());
            repeats.answer(&puzzle, stencil, reader, declared, answers)?;
        }
    }
    Ok(())
}

#[inline(always)]
fn answer_one<P: CellPuzzle>(
    puzzle: &P,
    cells: &Bits,
    reader: &mut Reader,
    stated: &mut StatedAnswers,
    answers: &mut Answers,
) -> Result<(), Error> {
    let answer = match *cells.words() {
        // The usual length gets a copy of the solver with no loop.
        [word] => puzzle.answer(&[word], cells.len()),
        _ => puzzle.answer(cells.words(), cells.len()),
    };
    answers.push(answer, cells.len(), || puzzle.plan(cells))?;
    if stated.are_possible() { stated.read(reader, answer, answers) } else { Ok(()) }
}

/// The fast path: cases that are spelt exactly like one that the general reader has accepted.
#[derive(Default)]
struct Repeats {
    /// The case after which to try again. Irregular files are tried less and less often.
    next_try: u64,
    pause: u64,
    words: Vec<u64>,
}

impl Repeats {
    const BATCH: u64 = 512;
    const LONGEST_PAUSE: u64 = 256;
    /// A run of this many cases repays the making of its stencil.
    const WORTHWHILE_RUN: u64 = 8;

    fn is_due(&self, answered: u64) -> bool {
        answered > self.next_try
    }

    #[inline(always)]
    fn answer<P: CellPuzzle>(
        &mut self,
        puzzle: &P,
        stencil: Option<Stencil>,
        reader: &mut Reader,
        declared: u64,
        answers: &mut Answers,
    ) -> std::io::Result<()> {
        let before = answers.count();
        if let Some(stencil) = stencil {
            self.words.resize(Self::BATCH as usize, 0);
            run(puzzle, &stencil, &mut self.words, reader, declared, answers)?;
        }
        let was_worthwhile = answers.count() - before >= Self::WORTHWHILE_RUN;
        self.pause = if was_worthwhile { 0 } else { (self.pause * 2 + 1).min(Self::LONGEST_PAUSE) };
        self.next_try = answers.count() + self.pause;
        Ok(())
    }
}

#[inline(always)]
fn run<P: CellPuzzle>(
    puzzle: &P,
    stencil: &Stencil,
    words: &mut [u64],
    reader: &mut Reader,
    declared: u64,
    answers: &mut Answers,
) -> std::io::Result<()> {
    loop {
        let room = (declared - answers.count()).min(Repeats::BATCH) as usize;
        let matched = reader.repeats(stencil, &mut words[..room])?;
        if matched == 0 {
            return Ok(());
        }
        answers.extend(words[..matched].iter().map(
            #[inline(always)]
            |&word| puzzle.answer(&[word], stencil.cells),
        ))?;
    }
}

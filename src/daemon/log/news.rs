//! The one line that a terminal shows for a file.
//!
//! ```text
//! ✓ stone.in         stone  3 4
//! ✓ week1/rows.in    bowls  3 1 0 7 2 9 4 4 … (1000 cases)
//! ! mine.in          line 2 says 4, but the answer is 3
//! ✗ bad.in           line 2: 19 bowls, not 20
//! ```

use std::path::Path;

use anstyle::{AnsiColor, Style};
use console::{Alignment, measure_text_width, pad_str, truncate_str};

use crate::pipeline::Verdict;
use crate::puzzle::{Answer, Summary};
use crate::text::{counted, shown};

pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const RED: Style = AnsiColor::Red.on_default();
pub const DIM: Style = Style::new().dimmed();
/// Paths are padded to this, so that the answers of most files line up.
const PATH_COLUMNS: usize = 16;

/// What became of one file.
pub struct FileNews<'a> {
    /// Its path inside the inbox.
    pub path: &'a Path,
    pub verdict: &'a Verdict,
    /// The answers to its first cases, up to [`FileNews::MOST_ANSWERS`].
    pub first_answers: &'a [Answer],
}

impl FileNews<'_> {
    pub const MOST_ANSWERS: usize = 8;

    /// The line, cut to fit.
    pub(super) fn line(&self, columns: usize) -> String {
        let wrong = self.verdict.iter().flat_map(Summary::misstated).next();
        let (colour, mark) = match (self.verdict, wrong) {
            (Ok(_), None) => (GREEN, '✓'),
            (Ok(_), Some(_)) => (YELLOW, '!'),
            (Err(_), _) => (RED, '✗'),
        };
        let opening = opening(colour, mark, &shown(self.path), columns);
        let room = columns.saturating_sub(measure_text_width(&opening));
        let mistake = match (self.verdict, wrong) {
            (Ok(summary), None) => return opening + &self.answers(summary, room),
            (Ok(_), Some(own)) => {
                format!("line {} says {}, but the answer is {}", own.line, own.stated, own.actual)
            }
            (Err(refusal), _) => refusal.to_string(),
        };
        format!("{opening}{colour}{}{colour:#}", truncate_str(&mistake, room, "…"))
    }

    /// As many whole answers as fit: part of one would read as a wrong answer.
    fn answers(&self, summary: &Summary, room: usize) -> String {
        let puzzle = summary.puzzle.name();
        let mut answers: Vec<String> = self.first_answers.iter().map(Answer::to_string).collect();
        loop {
            let mut text = format!("{DIM}{puzzle:5}{DIM:#}  {}", answers.join(" "));
            if summary.cases > answers.len() as u64 {
                text += &format!(" {DIM}… ({}){DIM:#}", counted(summary.cases, "case"));
            }
            if measure_text_width(&text) <= room || answers.pop().is_none() {
                return text;
            }
        }
    }
}

/// A mark and a path. The path gets at most half of the line, and keeps its end.
pub fn opening(colour: Style, mark: char, path: &str, columns: usize) -> String {
    let backwards: String = path.chars().rev().collect();
    let path: String = truncate_str(&backwards, columns / 2, "…").chars().rev().collect();
    format!("{colour}{mark}{colour:#} {}  ", pad_str(&path, PATH_COLUMNS, Alignment::Left, None))
}

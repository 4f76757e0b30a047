//! A refusal laid out as a compiler would.

use std::fmt;
use std::path::Path;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::puzzle::Refusal;
use crate::text::shown;

/// Displays a refusal of `file`. The alternate form, `{:#}`, adds colour.
pub struct Diagnostic<'a> {
    /// The file's name, as the user knows it.
    pub file: &'a Path,
    /// What is wrong with it.
    pub refusal: &'a Refusal,
}

impl fmt::Display for Diagnostic<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { file, refusal } = self;
        let styles = [AnsiColor::Red.on_default().bold(), AnsiColor::Blue.on_default().bold()];
        let [alarm, frame] = if out.alternate() { styles } else { [Style::new(); 2] };
        let number = refusal.line().map(|line| line.to_string()).unwrap_or_default();
        let margin = " ".repeat(number.len().max(1));

        writeln!(out, "{alarm}error{alarm:#}: {refusal}")?;
        write!(out, "{margin}{frame}-->{frame:#} {}", shown(file))?;
        if !number.is_empty() {
            write!(out, ":{number}")?;
        }
        match (refusal.puzzle, refusal.case) {
            (Some(puzzle), Some(case)) => {
                writeln!(out, " ({}, {} {case})", puzzle.name(), puzzle.case_noun())?;
            }
            (Some(puzzle), None) => writeln!(out, " ({})", puzzle.name())?,
            (None, _) => writeln!(out)?,
        }
        if let Some(line) = refusal.spot.as_ref().and_then(|spot| spot.excerpt.as_ref()) {
            let indent = " ".repeat(line.before.width());
            let carets = "^".repeat(line.marked.width().max(1));
            writeln!(out, "{margin} {frame}|{frame:#}")?;
            writeln!(
                out,
                "{frame}{number} |{frame:#} {}{}{}",
                line.before, line.marked, line.after
            )?;
            writeln!(out, "{margin} {frame}|{frame:#} {indent}{alarm}{carets}{alarm:#}")?;
        }
        let help = refusal.help.replace('\n', &format!("\n{margin}         "));
        writeln!(out, "{margin} {frame}={frame:#} help: {help}")
    }
}

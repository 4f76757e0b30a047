//! `dropsolve solve`

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;

use super::write_behind::WriteBehind;
use super::{Exit, ReadingFlags, is_closed_pipe, named_config, terminal};
use crate::pipeline::{self, Reading, Verdict};
use crate::puzzle::Refusal;
use crate::report::{Diagnostic, Explanation, Json, Plain, Report, Section, write_page};
use crate::text::shown;

/// A smaller file is done before a progress bar could be read, or a second thread pay off.
const LARGE_FILE: u64 = 32 << 20;

/// Print the answers to files, or to standard input
#[derive(Args)]
#[command(after_help = "\
Examples:
  dropsolve solve < a.in > a.out          Stand in for a judge's solution
  dropsolve solve --explain a.in          Show the moves
  dropsolve solve --json a.in b.in        One JSON object a line
  dropsolve solve --html a.in > a.html    Draw the moves on a page")]
pub struct Solve {
    /// The files to solve; - is standard input
    #[arg(value_name = "FILE", default_value = "-", hide_default_value = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    reading: ReadingFlags,
    /// Show the optimal moves, or why there are none
    #[arg(long)]
    explain: bool,
    /// Print one JSON object a line for each file; with --explain, each case has its plan
    #[arg(long)]
    json: bool,
    /// Print one self-contained HTML page
    #[arg(long, conflicts_with = "json")]
    html: bool,
}

impl Solve {
    pub fn run(self, config: Option<PathBuf>) -> anyhow::Result<Exit> {
        let reading = self.reading.over(&named_config(config)?);
        let mut stdout = terminal::raw_stdout()?;
        // A device, such as a terminal, gains nothing from a second thread.
        let is_device = stdout.metadata()?.file_type().is_char_device();
        if is_device || !self.files.first().is_some_and(|file| is_large(file)) {
            return self.solve_all(&reading, &mut stdout);
        }
        let mut behind = WriteBehind::new(stdout)?;
        let exit = self.solve_all(&reading, &mut behind);
        behind.finish().context("cannot write the answers").and(exit)
    }

    fn solve_all(&self, reading: &Reading, stdout: &mut dyn Write) -> anyhow::Result<Exit> {
        let mut sections = Vec::new();
        let mut exit = Exit::Success;
        for file in &self.files {
            let name = if file == "-" { Path::new("<stdin>") } else { file };
            let mut section = Section::new(name);
            let report: &mut dyn Report = match self {
                Self { html: true, .. } => &mut section,
                Self { json: true, .. } => &mut Json::new(&mut *stdout, file, self.explain),
                Self { explain: true, .. } => {
                    &mut Explanation::new(&mut *stdout, (self.files.len() > 1).then_some(name))
                }
                _ => &mut Plain::new(&mut *stdout),
            };
            match answer(file, reading, report) {
                Ok(verdict) => {
                    exit = exit.max(tell(name, &verdict));
                    sections.extend(self.html.then_some(section));
                }
                Err(error) if is_closed_pipe(&error) => return Ok(exit),
                Err(error) => {
                    terminal::error(format_args!("cannot solve {}: {error}", shown(name)));
                    // A JSON reader expects a whole line for every file. The output may be what failed.
                    let _ = report.finish(Err(&Refusal::new(
                        error.to_string(),
                        "this is no fault of the file",
                    )));
                    exit = Exit::Fault;
                }
            }
        }
        if !sections.is_empty() {
            write_page(&sections, stdout)?;
        }
        Ok(exit)
    }
}

/// A named pipe is not opened just to look, since its writer would notice.
fn is_large(path: &Path) -> bool {
    (path == "-" || path.is_file())
        && open(path).is_ok_and(|(_, length)| length >= Some(LARGE_FILE))
}

/// The input, and its length if it is a regular file.
fn open(path: &Path) -> io::Result<(File, Option<u64>)> {
    let file = if path == "-" {
        io::stdin().as_fd().try_clone_to_owned()?.into()
    } else {
        File::open(path)?
    };
    let length =
        Some(file.metadata()?).filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
    Ok((file, length))
}

fn answer(path: &Path, reading: &Reading, report: &mut dyn Report) -> io::Result<Verdict> {
    let (file, length) = open(path)?;
    // Answers that scroll past on the terminal show the progress themselves.
    let input: Box<dyn Read> =
        match length.filter(|&length| length >= LARGE_FILE && !io::stdout().is_terminal()) {
            Some(length) => {
                Box::new(terminal::progress_bar(length, "{bytes} of {total_bytes}").wrap_read(file))
            }
            None => Box::new(file),
        };
    pipeline::answer(input, length, reading, &mut [report])
}

/// Puts the notes or the refusal on standard error.
fn tell(file: &Path, verdict: &Verdict) -> Exit {
    match verdict {
        Ok(summary) => {
            for note in &summary.notes {
                terminal::complain(format_args!("note: {}: {note}\n", shown(file)));
            }
            Exit::Success
        }
        Err(refusal) => {
            terminal::complain(format_args!("{:#}", Diagnostic { file, refusal }));
            Exit::Refused
        }
    }
}

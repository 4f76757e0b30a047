//! Standard output and error. Colour and progress bars appear only on a terminal, and colour
//! follows `NO_COLOR`.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const HEADING: Style = Style::new().bold();

/// Standard output with no line buffer, for reports that do their own buffering.
pub fn raw_stdout() -> io::Result<File> {
    io::stdout().as_fd().try_clone_to_owned().map(File::from)
}

pub fn print(text: impl Display) -> io::Result<()> {
    anstream::stdout().write_all(text.to_string().as_bytes())
}

/// Prints for a command whose work or exit status stands even if nobody reads to the end.
pub fn print_verdict(text: impl Display) -> io::Result<()> {
    print(text).or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })
}

pub fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

/// There is nowhere left to report a failure of this.
pub fn complain(text: impl Display) {
    let _ = anstream::stderr().write_all(text.to_string().as_bytes());
}

pub fn error(message: impl Display) {
    complain(format_args!("{BAD}error{BAD:#}: {}\n", message.to_string().trim_end()));
}

/// A bar with a time estimate. `amount` is the template for how far it has come.
pub fn progress_bar(length: u64, amount: &str) -> ProgressBar {
    if !io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let template = format!("{{wide_bar:.cyan/blue}} {amount}, about {{eta}} left");
    let style =
        ProgressStyle::with_template(&template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear)
}

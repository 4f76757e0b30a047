//! The command line: one file a command.

mod check;
mod completions;
mod generate;
mod init;
mod locate;
mod run;
mod service;
mod solve;
mod start;
mod status;
mod stop;
mod terminal;
mod test;
mod write_behind;

use std::io;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::config::{Config, Source};
use crate::pipeline::Reading;
use crate::puzzle::{Puzzle, Width};

/// How a command ended. Of two, the greater is the one to report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// All is well.
    Success = 0,
    /// An input was refused, or an answer differs.
    Refused = 1,
    /// Bad usage or configuration, or a fault of the machine.
    Fault = 2,
    /// `status` found no daemon.
    NoDaemon = 3,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// Runs the command that the process was started with.
pub fn main() -> Exit {
    match Cli::parse().run() {
        Ok(exit) => exit,
        // Whoever closed the pipe has all that they want.
        Err(error) if error.downcast_ref().is_some_and(is_closed_pipe) => Exit::Success,
        Err(error) => {
            terminal::error(format_args!("{error:#}"));
            Exit::Fault
        }
    }
}

fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

/// A drop folder that solves An Old Stone Game, The Water Bowls and Flip Game.
///
/// With no command it watches the inbox in the foreground, as `run` does.
#[derive(Parser)]
#[command(
    name = "dropsolve",
    version,
    max_term_width = 100,
    override_usage = "dropsolve [OPTIONS]\n       dropsolve <COMMAND> [OPTIONS]",
    after_help = "\
Examples:
  dropsolve                      Watch ./inbox, and write answers to ./outbox
  dropsolve solve < stone.in     Print the answers to one file
  dropsolve check tests/         Compare each input with the answer file beside it
  dropsolve start                Watch in the background; see also status and stop

Exit status:
  0  All is well
  1  An input was refused, or an answer differs
  2  Bad usage or configuration, or a fault of the machine
  3  `status` found no daemon"
)]
struct Cli {
    /// The settings file [default for the daemon: ./config.toml, else /etc/dropsolve/config.toml]
    #[arg(long, short, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Run,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Solve(solve::Solve),
    Check(check::Check),
    Test(test::Test),
    Generate(generate::Generate),
    Start(start::Start),
    Stop(stop::Stop),
    Status(status::Status),
    Init(init::Init),
    Service(service::Service),
    Completions(completions::Completions),
    /// Write the manual pages into a folder
    #[command(hide = true)]
    Manual {
        folder: PathBuf,
    },
}

impl Cli {
    fn run(self) -> anyhow::Result<Exit> {
        let Self { config, command, run } = self;
        let Some(command) = command else { return run.run(config) };
        if run != run::Run::default() {
            Self::command()
                .error(ErrorKind::ArgumentConflict, "options go after the command's name")
                .exit();
        }
        match command {
            Command::Run(command) => command.run(config),
            Command::Solve(command) => command.run(config),
            Command::Check(command) => command.run(config),
            Command::Test(command) => command.run(config),
            Command::Generate(command) => command.run(config),
            Command::Start(command) => command.run(config),
            Command::Stop(command) => command.run(config),
            Command::Status(command) => command.run(config),
            Command::Init(command) => command.run(config),
            Command::Service(command) => command.run(config),
            Command::Completions(command) => command.run(Self::command()),
            Command::Manual { folder } => {
                Ok(clap_mangen::generate_to(Self::command(), folder).map(|()| Exit::Success)?)
            }
        }
    }
}

impl clap::ValueEnum for Puzzle {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        Some(clap::builder::PossibleValue::new(self.name()).help(self.title()))
    }
}

/// The flags of every command that reads puzzles.
#[derive(Args, Default, PartialEq)]
struct ReadingFlags {
    /// Read files as this puzzle, instead of detecting it
    #[arg(long, value_name = "PUZZLE")]
    puzzle: Option<Puzzle>,
    /// The bowls in a row: a number, or "any" [default: 20]
    #[arg(long, value_name = "N|any")]
    width: Option<Width>,
}

impl ReadingFlags {
    fn over(&self, config: &Config) -> Reading {
        config.reading(self.puzzle, self.width)
    }
}

/// The settings in a file that was named, or else the defaults.
fn named_config(file: Option<PathBuf>) -> anyhow::Result<Config> {
    file.as_deref().map_or_else(|| Ok(Config::default()), Config::load)
}

/// The flags that say which daemon is meant.
#[derive(Args, Default, PartialEq)]
struct FolderFlags {
    /// The folder to watch [default: inbox]
    #[arg(long, value_name = "DIR")]
    inbox: Option<PathBuf>,
    /// The folder for results and logs [default: outbox]
    #[arg(long, value_name = "DIR")]
    outbox: Option<PathBuf>,
}

impl FolderFlags {
    fn source(self, file: Option<PathBuf>) -> Source {
        Source {
            file: Source::find_file(file),
            inbox: self.inbox,
            outbox: self.outbox,
            ..Source::default()
        }
    }
}

/// The flags of the commands that start a daemon.
#[derive(Args, Default, PartialEq)]
struct DaemonFlags {
    #[command(flatten)]
    folders: FolderFlags,
    /// How many files to solve at once [default: one per core]
    #[arg(long, value_name = "N")]
    workers: Option<NonZeroU16>,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl DaemonFlags {
    fn source(self, file: Option<PathBuf>) -> Source {
        let ReadingFlags { puzzle, width } = self.reading;
        Source { workers: self.workers, puzzle, width, ..self.folders.source(file) }
    }
}

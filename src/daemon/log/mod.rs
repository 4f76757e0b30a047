//! The log files, and what the daemon says on standard error.
//!
//! ```text
//! tracing ─ text or JSON ─▶ writer ─▶ outbox/logs
//!    │                        └─────▶ stream: a file, a pipe or the journal
//!    └─ remarks ─▶ terminal ◀─ news of each file
//! ```
//!
//! Standard error gets the stream or the terminal, never both.

mod flush;
mod news;
mod remarks;
mod stream;
mod terminal;
mod writer;

use std::io::{self, IsTerminal};
use std::sync::{Arc, PoisonError, RwLock};

use tracing::{Level, Metadata};
use tracing_subscriber::filter::dynamic_filter_fn;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::{Layer, fmt};

pub use news::FileNews;

use crate::config::{Config, LogFormat};
use crate::spool::{LogFile, Spool};
use remarks::Remarks;
use stream::Stream;
use terminal::{Overview, Terminal};
use writer::LogWriter;

/// How the command wants standard error to be used.
#[derive(Clone, Copy)]
pub enum Console {
    /// The log; or on a terminal a line for each file, and a summary after a burst.
    Watching,
    /// The same, with a progress bar in place of the summaries.
    Emptying,
    /// Only the log's warnings and errors.
    Detached,
}

/// Writes out the last lines when it is dropped. The level and the format can change meanwhile.
pub struct Log {
    choice: Arc<RwLock<(Level, LogFormat)>>,
    writer: LogWriter,
    terminal: Option<Terminal>,
}

impl Log {
    pub fn start(config: &Config, spool: &Spool, console: Console) -> io::Result<Self> {
        let (stream, terminal) = match console {
            Console::Detached => (Some(Stream::start(Level::WARN)?), None),
            _ if !io::stderr().is_terminal() => (Some(Stream::start(Level::TRACE)?), None),
            Console::Watching => (None, Some(Terminal::start(Overview::Summaries)?)),
            Console::Emptying => (None, Some(Terminal::start(Overview::ProgressBar)?)),
        };
        let writer = LogWriter::start(log_file(config, spool), stream)?;
        let choice = Arc::new(RwLock::new((config.log.level, config.log.format)));
        // Every layer sees every span, so one that is open across a reload is known to each.
        let when = |formats: &'static [LogFormat]| {
            let choice = choice.clone();
            dynamic_filter_fn(move |metadata: &Metadata, _| {
                let (level, format) = *choice.read().unwrap_or_else(PoisonError::into_inner);
                metadata.is_span() || formats.contains(&format) && *metadata.level() <= level
            })
        };
        let layer = || fmt::layer().with_ansi(false).with_target(false).with_writer(writer.clone());
        let text = layer().with_filter(when(&[LogFormat::Text]));
        let json = layer().json().flatten_event(true).with_span_list(false);
        let json = json.with_filter(when(&[LogFormat::Json]));
        let remarks = terminal.clone().map(Remarks);
        let remarks = remarks.with_filter(when(&[LogFormat::Text, LogFormat::Json]));
        let subscriber = tracing_subscriber::registry().with(text.and_then(json).and_then(remarks));
        tracing::subscriber::set_global_default(subscriber).map_err(io::Error::other)?;
        Ok(Self { choice, writer, terminal })
    }

    pub fn file_done(&self, news: &FileNews) {
        if let Some(terminal) = &self.terminal {
            terminal.file_done(news);
        }
    }

    /// Takes the number of files that have a result, and of those that wait for one.
    pub fn progress(&self, done: u64, waiting: u64) {
        if let Some(terminal) = &self.terminal {
            terminal.progress(done, waiting);
        }
    }

    pub fn flush(&self) {
        self.writer.flush();
        if let Some(terminal) = &self.terminal {
            terminal.flush();
        }
    }

    pub fn reconfigure(&self, config: &Config, spool: &Spool) {
        *self.choice.write().unwrap_or_else(PoisonError::into_inner) =
            (config.log.level, config.log.format);
        self.writer.switch_to(log_file(config, spool));
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        self.flush();
    }
}

fn log_file(config: &Config, spool: &Spool) -> LogFile {
    LogFile::new(spool.outbox.clone(), config.log.keep_days)
}

//! Sets up tracing. The level and the format can change while the daemon runs.

mod screen;
mod writer;

use std::io;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use indicatif::ProgressBar;
use tracing::{Level, Metadata};
use tracing_subscriber::filter::dynamic_filter_fn;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::{Layer, fmt};

use crate::config::{Config, LogFormat};
use crate::pipeline::Verdict;
use crate::puzzle::Answer;
use crate::spool::{LogFile, Spool};
use writer::LogWriter;

/// How the command wants standard error to be used.
pub type Console = ProgressBar;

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
}

/// Writes out the last lines when it is dropped.
pub struct Log {
    choice: Arc<RwLock<(Level, LogFormat)>>,
    writer: LogWriter,
    progress: ProgressBar,
}

impl Log {
    pub fn start(config: &Config, spool: &Spool, progress: ProgressBar) -> io::Result<Self> {
        let choice = Arc::new(RwLock::new((config.log.level, config.log.format)));
        let writer = LogWriter::start(log_file(config, spool), progress.clone())?;
        // Both layers see every span, so one that is open across a reload is known to either.
        let when = |format: LogFormat| {
            let choice = choice.clone();
            dynamic_filter_fn(move |metadata: &Metadata, _| {
                let (level, chosen) = *choice.read().unwrap_or_else(PoisonError::into_inner);
                metadata.is_span() || chosen == format && *metadata.level() <= level
            })
        };
        let layer = || fmt::layer().with_ansi(false).with_target(false).with_writer(writer.clone());
        let text = layer().with_filter(when(LogFormat::Text));
        let json = layer()
            .json()
            .flatten_event(true)
            .with_span_list(false)
            .with_filter(when(LogFormat::Json));
        let subscriber = tracing_subscriber::registry().with(text.and_then(json));
        tracing::subscriber::set_global_default(subscriber).map_err(io::Error::other)?;
        Ok(Self { choice, writer, progress })
    }

    pub fn file_done(&self, _news: &FileNews) {}

    /// Takes the number of files that have a result, and of those that wait for one.
    pub fn progress(&self, done: u64, waiting: u64) {
        self.progress.set_length(done + waiting);
        self.progress.set_position(done);
    }

    pub fn flush(&self) {
        self.writer.flush();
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

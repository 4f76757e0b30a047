//! The log's copy on standard error.
//!
//! It has a thread of its own, so that a reader who has stopped, such as a paused pager, does not
//! stop the daemon. That reader misses lines, and is told so; the log file has them all.

use std::io::{self, Write};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anstyle::AnsiColor;
use crossbeam_channel::{Sender, bounded};
use indicatif::ProgressBar;
use tracing::Level;

use crate::daemon::threads::spawn;

const CAPACITY: usize = 64;
/// A reader who takes nothing for this long has stopped, and is not merely slow.
const PATIENCE: Duration = Duration::from_millis(500);
const GAP: &[u8] =
    b"(standard error was not being read; the log file has the lines that are missing here)\n";

pub struct Screen {
    /// Text, and channels to close once it has been written.
    queue: Sender<(Vec<u8>, Vec<Sender<()>>)>,
    text: Vec<u8>,
    has_colour: bool,
    is_stuck: bool,
}

impl Screen {
    pub fn start(progress: ProgressBar) -> io::Result<Self> {
        let (queue, texts) = bounded::<(Vec<u8>, _)>(CAPACITY);
        spawn("screen", move || {
            for (text, _flushes) in texts {
                let write = || io::stderr().write_all(&text);
                // With standard error closed, the file is still written.
                let _ = if progress.is_hidden() { write() } else { progress.suspend(write) };
            }
        })?;
        let has_colour = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
        Ok(Self { queue, text: Vec::new(), has_colour, is_stuck: false })
    }

    pub fn add(&mut self, level: Level, line: &[u8]) {
        let style = match level {
            Level::ERROR if self.has_colour => AnsiColor::Red.on_default(),
            Level::WARN if self.has_colour => AnsiColor::Yellow.on_default(),
            _ => return self.text.extend_from_slice(line),
        };
        let _ = writeln!(self.text, "{style}{}{style:#}", String::from_utf8_lossy(line).trim_end());
    }

    /// Passes on the lines so far. `flushes` are dropped once they are written or given up.
    pub fn show(&mut self, flushes: Vec<Sender<()>>) {
        let patience = if self.is_stuck { Duration::ZERO } else { PATIENCE };
        self.is_stuck =
            self.queue.send_timeout((std::mem::take(&mut self.text), flushes), patience).is_err();
        if self.is_stuck {
            self.text.extend_from_slice(GAP);
        }
    }
}

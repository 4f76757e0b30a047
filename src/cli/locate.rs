//! Finds a running daemon, for `status` and `stop`.

use std::io;
use std::time::{Duration, Instant};

use crate::config::{Config, Source};
use crate::spool::{Holder, Root, StatusReader};
use crate::text::shown;

/// A daemon that is starting or stopping holds its folders a moment longer than its status file.
const GRACE: Duration = Duration::from_secs(1);

/// What is at a daemon's folders.
pub enum Found {
    Nothing,
    /// Something holds them, but has no status file, for this reason.
    Unreachable(String),
    Daemon(StatusReader, Holder),
}

pub fn find(config: &Config) -> io::Result<Found> {
    let deadline = Instant::now() + GRACE;
    loop {
        let opened = StatusReader::open(&config.outbox);
        let why = match opened.and_then(|file| Ok((file.holder()?, file))) {
            Ok((holder, file))
                if holder != Holder::Nobody
                    && (!file.text()?.is_empty() || Instant::now() >= deadline) =>
            {
                return Ok(Found::Daemon(file, holder));
            }
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                return Err(io::Error::new(
                    error.kind(),
                    format!("cannot read {}: {error}", shown(&config.outbox)),
                ));
            }
            _ if !Root::is_locked(&config.inbox) && !Root::is_locked(&config.outbox) => {
                return Ok(Found::Nothing);
            }
            _ => format!(
                "a daemon holds the folders, but has no status file in {}",
                shown(&config.outbox)
            ),
        };
        if Instant::now() >= deadline {
            return Ok(Found::Unreachable(why));
        }
        std::thread::sleep(GRACE / 50);
    }
}

pub fn not_running(source: &Source, config: &Config) -> String {
    format!(
        "dropsolve is not running\n  config  {}\n  outbox  {}\n",
        source.name(),
        shown(&config.outbox)
    )
}

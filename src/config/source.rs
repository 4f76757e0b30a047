//! Finds the daemon's settings, and lets flags beat them.

use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::Deserialize;
use toml::de::DeTable;

use super::{Config, FILE_NAME, Parser};
use crate::puzzle::{Puzzle, Width};
use crate::text::shown;

const SYSTEM_FILE: &str = "/etc/dropsolve/config.toml";

/// Where the daemon's settings come from: a file or the defaults, and flags that beat them.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub file: Option<PathBuf>,
    pub inbox: Option<PathBuf>,
    pub outbox: Option<PathBuf>,
    pub workers: Option<NonZeroU16>,
    pub width: Option<Width>,
    pub puzzle: Option<Puzzle>,
}

impl Source {
    /// The file that was named, or else the first usual one that exists.
    pub fn find_file(named: Option<PathBuf>) -> Option<PathBuf> {
        let usual =
            || [FILE_NAME, SYSTEM_FILE].map(PathBuf::from).into_iter().find(|file| file.exists());
        named.or_else(usual).map(|file| std::path::absolute(&file).unwrap_or(file))
    }

    pub fn load(&self) -> anyhow::Result<Config> {
        self.load_with(|text| toml::from_str(text))
    }

    /// Only the two folders. A daemon goes on running when its file has been broken, and `status`
    /// and `stop` must still find it.
    pub fn load_folders(&self) -> anyhow::Result<Config> {
        self.load_with(|text| {
            let (mut table, errors) = DeTable::parse_recoverable(text);
            let keys = std::mem::take(table.get_mut()).into_iter();
            *table.get_mut() = keys
                .filter(|(key, _)| ["inbox", "outbox"].contains(&key.get_ref().as_ref()))
                .collect();
            let has_lost_outbox =
                text.contains("outbox") && !table.get_ref().contains_key("outbox");
            match errors.into_iter().next() {
                Some(error) if has_lost_outbox => Err(error),
                _ => Config::deserialize(toml::Deserializer::from(table)),
            }
        })
    }

    fn load_with(&self, parse: Parser) -> anyhow::Result<Config> {
        let load = |file: &Path| Config::load_with(file, parse);
        let mut config = self.file.as_deref().map_or_else(|| Ok(Config::default()), load)?;
        config.inbox = self.inbox.clone().unwrap_or(config.inbox);
        config.outbox = self.outbox.clone().unwrap_or(config.outbox);
        config.workers = self.workers.or(config.workers);
        if config.inbox.is_absolute() && config.outbox.is_absolute() {
            return Ok(config);
        }
        Ok(config.relative_to(&std::env::current_dir().context("cannot find the current folder")?))
    }

    /// The file in use, for a message.
    pub fn name(&self) -> String {
        self.file.as_ref().map_or_else(|| "the built-in defaults".into(), shown)
    }
}

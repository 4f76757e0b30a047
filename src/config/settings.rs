//! Every key of `config.toml`, and its default. The shipped file explains them.

use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use serde::Deserialize;

use super::globs::Globs;
use super::values;
use crate::pipeline::Reading;
use crate::puzzle::{Options, Puzzle, Width};
use crate::report::Format;

/// The commented file that `init` writes.
pub const TEMPLATE: &str = include_str!("../../config.toml");

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(deserialize_with = "values::folder")]
    pub inbox: PathBuf,
    #[serde(deserialize_with = "values::folder")]
    pub outbox: PathBuf,
    pub workers: Option<NonZeroU16>,
    /// The puzzle to read every file as. Only a flag sets it.
    #[serde(skip)]
    pub puzzle: Option<Puzzle>,
    pub watch: Watch,
    pub inputs: Inputs,
    pub results: Results,
    pub bowls: Bowls,
    pub limits: Limits,
    pub log: Log,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Watch {
    #[serde(deserialize_with = "values::wait")]
    pub settle: Duration,
    #[serde(deserialize_with = "values::wait")]
    pub patience: Duration,
    #[serde(deserialize_with = "values::interval")]
    pub rescan: Duration,
    pub ignore: Globs,
    #[serde(deserialize_with = "values::marker")]
    pub marker: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Inputs {
    pub after: After,
    #[serde(deserialize_with = "values::wait")]
    pub linger: Duration,
    #[serde(deserialize_with = "values::wait")]
    pub linger_if_cut: Duration,
    pub keep_days: Option<NonZeroU32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum After {
    #[default]
    Archive,
    Keep,
    Delete,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Results {
    #[serde(deserialize_with = "values::extension")]
    pub extension: String,
    pub reports: Vec<Format>,
    pub sync: bool,
    pub keep_days: Option<NonZeroU32>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Bowls {
    #[serde(deserialize_with = "values::width")]
    pub width: Width,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    #[serde(deserialize_with = "values::file_size")]
    pub max_file_size: ByteSize,
    #[serde(deserialize_with = "values::node_count")]
    pub max_nodes: u32,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Log {
    #[serde(deserialize_with = "values::level")]
    pub level: tracing::Level,
    pub format: LogFormat,
    pub keep_days: NonZeroU32,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    Text,
    Json,
}

impl Config {
    /// The cores are counted only on demand, since that reads several files.
    pub fn workers(&self) -> usize {
        match self.workers {
            Some(workers) => workers.get().into(),
            None => std::thread::available_parallelism().map_or(1, usize::from),
        }
    }
}

impl From<&Config> for Reading {
    fn from(config: &Config) -> Self {
        let Limits { max_file_size, max_nodes } = config.limits;
        let (puzzle, width) = (config.puzzle, config.bowls.width);
        Self { options: Options { puzzle, width, max_nodes }, max_file_size }
    }
}

impl Default for Config {
    fn default() -> Self {
        let (watch, inputs, results, bowls, limits, log) = Default::default();
        let (inbox, outbox) = ("inbox".into(), "outbox".into());
        Self {
            inbox,
            outbox,
            workers: None,
            puzzle: None,
            watch,
            inputs,
            results,
            bowls,
            limits,
            log,
        }
    }
}

impl Default for Watch {
    fn default() -> Self {
        Self {
            settle: Duration::from_millis(500),
            patience: Duration::from_secs(10),
            rescan: Duration::from_secs(2),
            ignore: Globs::default(),
            marker: None,
        }
    }
}

impl Default for Inputs {
    fn default() -> Self {
        let (linger, linger_if_cut) = (Duration::from_secs(30), Duration::from_hours(1));
        Self { after: After::Archive, linger, linger_if_cut, keep_days: None }
    }
}

impl Default for Results {
    fn default() -> Self {
        Self { extension: "out".into(), reports: Vec::new(), sync: true, keep_days: None }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_file_size: ByteSize::gib(4), max_nodes: Options::default().max_nodes }
    }
}

impl Default for Log {
    fn default() -> Self {
        let keep_days = NonZeroU32::new(14).unwrap_or(NonZeroU32::MIN);
        Self { level: tracing::Level::INFO, format: LogFormat::Text, keep_days }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shipped_file_equals_the_defaults() {
        assert_eq!(toml::from_str::<Config>(TEMPLATE).unwrap(), Config::default());
    }

    #[test]
    fn the_commented_keys_are_real() {
        let keys = ["workers", "marker", "keep_days"];
        let text = keys.iter().fold(TEMPLATE.to_owned(), |text, key| {
            text.replace(&format!("# {key} ="), &format!("{key} ="))
        });
        let config: Config = toml::from_str(&text).unwrap();
        assert_eq!(config.workers(), 4);
        assert_eq!(config.watch.marker.as_deref(), Some(".ready"));
        assert_eq!(config.inputs.keep_days, NonZeroU32::new(30));
    }

    #[test]
    fn a_wait_can_be_given_in_any_unit_up_to_weeks() {
        let waits = [("1.5h", 5400), ("1d", 86_400), ("1 day 30m", 88_200), ("2w", 1_209_600)];
        for (text, seconds) in waits {
            let watch: Watch = toml::from_str(&format!("patience = '{text}'")).unwrap();
            assert_eq!(watch.patience, Duration::from_secs(seconds));
        }
    }

    #[test]
    fn a_bad_key_or_value_is_refused_with_its_line() {
        let mistakes = [
            "[watch]\nsetle = '1s'",
            "[watch]\nsettle = '-1s'",
            "[watch]\nsettle = 500",
            "[watch]\npatience = '999999999h'",
            "[watch]\npatience = '367d'",
            "[watch]\npatience = '1 month'",
            "[watch]\nrescan = '0s'",
            "[watch]\nignore = ['[']",
            "[watch]\nmarker = '/ready'",
            "[watch]\nmarker = '.in'",
            "[inputs]\nafter = 'burn'",
            "[inputs]\nkeep_days = 0",
            "[results]\nextension = 'ERR'",
            "[results]\nextension = '../x'",
            "[results]\nreports = ['pdf']",
            "[bowls]\nwidth = 0",
            "[bowls]\nwidth = 'all'",
            "[limits]\nmax_nodes = 3_000_000_000",
            "[limits]\nmax_file_size = 'big'",
            "[limits]\nmax_file_size = 0",
            "[log]\nlevel = 'loud'",
            "\nworkers = 0",
            "\ninbox = ''",
        ];
        for text in mistakes {
            let message = toml::from_str::<Config>(text).unwrap_err().to_string();
            assert!(message.contains("line 2"), "{text}: {message}");
        }
    }
}

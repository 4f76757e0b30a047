//! Checks each value as it is read, so that a bad one is reported with its line.

use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use jiff::SignedDuration;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::puzzle::{Options, Width};

/// Keeps sums of waits and instants far from overflow.
const LONGEST_WAIT: Duration = Duration::from_secs(366 * 24 * 60 * 60);
const LONGEST_SUFFIX: usize = 32;
/// The extensions that already mean something else.
const TAKEN_EXTENSIONS: [&str; 4] = ["in", "err", "json", "html"];

pub fn folder<'de, D: Deserializer<'de>>(input: D) -> Result<PathBuf, D::Error> {
    checked(input, "a folder's path cannot be empty", |path: &PathBuf| !path.as_os_str().is_empty())
}

pub fn wait<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    let rule = "a wait is text such as \"500ms\" or \"10s\", from \"0s\" up to a year";
    let wait =
        SignedDuration::deserialize(input).ok().and_then(|wait| Duration::try_from(wait).ok());
    wait.filter(|wait| *wait <= LONGEST_WAIT).ok_or_else(|| D::Error::custom(rule))
}

pub fn interval<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    let interval = Some(wait(input)?).filter(|interval| !interval.is_zero());
    interval.ok_or_else(|| D::Error::custom("the time between scans must be more than zero"))
}

pub fn marker<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    let rule = "a marker is a short ending such as \".ready\", and not \".in\"";
    checked(input, rule, |marker: &String| is_suffix(marker) && !marker.eq_ignore_ascii_case(".in"))
        .map(Some)
}

pub fn extension<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let rule =
        "an extension is a short word such as \"out\" or \"ans\", and not in, err, json or html";
    let extension = checked(input, rule, |extension: &String| {
        let word = extension.trim_start_matches('.');
        is_suffix(word)
            && !word.contains('.')
            && !TAKEN_EXTENSIONS.iter().any(|taken| taken.eq_ignore_ascii_case(word))
    })?;
    Ok(extension.trim_start_matches('.').to_owned())
}

pub fn width<'de, D: Deserializer<'de>>(input: D) -> Result<Width, D::Error> {
    let value = toml::Value::deserialize(input)?;
    value.as_str().map_or_else(|| value.to_string().parse(), str::parse).map_err(D::Error::custom)
}

pub fn file_size<'de, D: Deserializer<'de>>(input: D) -> Result<ByteSize, D::Error> {
    checked(input, "the limit must be more than zero", |size: &ByteSize| size.as_u64() > 0)
}

pub fn node_count<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    let rule = format!("the limit runs from 1 to {}", Options::MOST_NODES);
    checked(input, &rule, |nodes| (1..=Options::MOST_NODES).contains(nodes))
}

pub fn level<'de, D: Deserializer<'de>>(input: D) -> Result<tracing::Level, D::Error> {
    String::deserialize(input)?.parse().map_err(D::Error::custom)
}

fn is_suffix(text: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    (1..=LONGEST_SUFFIX).contains(&text.len()) && text.bytes().all(is_plain)
}

fn checked<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    input: D,
    rule: &str,
    holds: impl FnOnce(&T) -> bool,
) -> Result<T, D::Error> {
    Some(T::deserialize(input)?).filter(holds).ok_or_else(|| D::Error::custom(rule))
}

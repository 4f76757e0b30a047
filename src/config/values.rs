//! Checks each value as it is read, so that a bad one is reported with its line.

use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use jiff::{Span, SpanRelativeTo};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::puzzle::{Options, Width};

/// Keeps sums of waits and instants far from overflow.
const LONGEST_WAIT: Duration = Duration::from_hours(366 * 24);
/// Leaves most of a name's 255 bytes to the input.
const LONGEST_SUFFIX: usize = 32;
/// The extensions that already mean something else.
const TAKEN_EXTENSIONS: [&str; 4] = ["in", "err", "json", "html"];

pub fn folder<'de, D: Deserializer<'de>>(input: D) -> Result<PathBuf, D::Error> {
    checked(input, "a folder's path cannot be empty", |path: &PathBuf| !path.as_os_str().is_empty())
}

pub fn wait<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    let rule = r#"a wait is text such as "500ms", "10s", "5m", "2h" or "1d", from "0s" to "366d""#;
    let signed = Span::deserialize(input)
        .ok()
        .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    match signed.map(Duration::try_from) {
        Some(Ok(wait)) if wait <= LONGEST_WAIT => Ok(wait),
        _ => Err(D::Error::custom(rule)),
    }
}

pub fn interval<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    let interval = wait(input)?;
    if interval.is_zero() {
        return Err(D::Error::custom("the time between scans must be more than zero"));
    }
    Ok(interval)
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
    let value = T::deserialize(input)?;
    if holds(&value) { Ok(value) } else { Err(D::Error::custom(rule)) }
}

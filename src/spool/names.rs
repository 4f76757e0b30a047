//! What a name in the inbox means, and what its results are called.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use crate::config::Config;
use crate::report::Format;

const LONGEST_NAME: usize = 255;
const IGNORED_NAMES: [&str; 4] = ["Thumbs.db", "desktop.ini", "__MACOSX", "@eaDir"];
const IGNORED_EXTENSIONS: [&str; 7] = ["tmp", "part", "filepart", "crdownload", "out", "ans", "a"];

/// What a path in the inbox is to the daemon.
#[derive(Debug, PartialEq, Eq)]
pub enum Role<'a> {
    Input,
    /// It says that this input is complete.
    Marker(&'a Path),
    Ignored,
}

/// A file that an input gives rise to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Answers,
    Refusal,
    Json,
    Html,
}

impl Kind {
    /// The two that say whether a name has a result come first.
    pub const ALL: [Self; 4] = [Self::Answers, Self::Refusal, Self::Json, Self::Html];

    pub(super) fn is_in_use(self, config: &Config) -> bool {
        matches!(self, Self::Answers | Self::Refusal)
            || config.results.reports.iter().any(|&format| self == format.into())
    }

    fn extension(self, config: &Config) -> &str {
        match self {
            Self::Answers => &config.results.extension,
            Self::Refusal => "err",
            Self::Json => "json",
            Self::Html => "html",
        }
    }

    /// The name of this result for the input called `input`.
    pub(super) fn name(self, input: &OsStr, config: &Config) -> OsString {
        fitted(stem(input).as_bytes(), &[".", self.extension(config)].concat())
    }
}

impl From<Format> for Kind {
    fn from(format: Format) -> Self {
        match format {
            Format::Plain => Self::Answers,
            Format::Json => Self::Json,
            Format::Html => Self::Html,
        }
    }
}

pub fn role<'a>(path: &'a Path, config: &Config) -> Role<'a> {
    let marker = config.watch.marker.as_deref();
    let marked =
        marker.and_then(|marker| path.as_os_str().as_bytes().strip_suffix(marker.as_bytes()));
    match marked
        .filter(|input| !input.ends_with(b"/"))
        .map(|input| Path::new(OsStr::from_bytes(input)))
    {
        Some(input) if !is_ignored(input, config) => Role::Marker(input),
        None if !is_ignored(path, config) => Role::Input,
        _ => Role::Ignored,
    }
}

/// Whether a path, or a folder above it, is to be left alone.
pub fn is_ignored(path: &Path, config: &Config) -> bool {
    let mut levels =
        path.ancestors().filter_map(|level| Some((level, level.file_name()?.as_bytes())));
    path.as_os_str().is_empty()
        || levels.any(|(level, name)| {
            is_ignored_name(name, config) || config.watch.ignore.matches(level)
        })
}

fn is_ignored_name(name: &[u8], config: &Config) -> bool {
    let extension = memchr::memrchr(b'.', name).map_or(&[][..], |dot| &name[dot + 1..]);
    let in_use = Kind::ALL.into_iter().filter(|kind| kind.is_in_use(config));
    let mut extensions =
        IGNORED_EXTENSIONS.into_iter().chain(in_use.map(|kind| kind.extension(config)));
    matches!(name, [b'.' | b'~', ..] | [.., b'~'] | [b'#', .., b'#'])
        || IGNORED_NAMES.iter().any(|ignored| name.eq_ignore_ascii_case(ignored.as_bytes()))
        || extensions.any(|ignored| extension.eq_ignore_ascii_case(ignored.as_bytes()))
}

/// A name or path without its `.in`. Inputs with one stem share their results.
pub fn stem(input: &OsStr) -> &OsStr {
    match input.as_bytes() {
        [stem @ .., b'.', b'i' | b'I', b'n' | b'N'] => OsStr::from_bytes(stem),
        _ => input,
    }
}

pub fn marker_name(input: &OsStr, config: &Config) -> Option<OsString> {
    let mut name = input.to_owned();
    name.push(config.watch.marker.as_deref()?);
    Some(name)
}

/// The name for an input that has to go back into the inbox and finds its own taken.
pub fn returned_name(input: &OsStr, attempt: u32) -> OsString {
    fitted(stem(input).as_bytes(), &format!(".returned-{attempt}.in"))
}

/// Joins the two. A stem that is too long is cut, and a hash of all of it keeps it distinct.
fn fitted(stem: &[u8], ending: &str) -> OsString {
    if stem.len() + ending.len() <= LONGEST_NAME {
        return OsString::from_vec([stem, ending.as_bytes()].concat());
    }
    // FNV-1a, because the name must be the same in every release.
    let hash = stem.iter().fold(0xcbf2_9ce4_8422_2325_u64, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    let ending = format!("-{hash:016x}{ending}");
    let room = LONGEST_NAME - ending.len();
    let starts_character = |&at: &usize| stem[at] & 0xc0 != 0x80;
    let cut = (room - 3..=room).rev().find(starts_character).unwrap_or(room);
    OsString::from_vec([&stem[..cut], ending.as_bytes()].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answers_name(input: &str) -> String {
        Kind::Answers.name(input.as_ref(), &Config::default()).into_string().unwrap()
    }

    #[test]
    fn only_dot_in_is_replaced() {
        let names = ["a.in", "a.IN", "a", "b.txt", "main", "a.in.in"].map(answers_name);
        assert_eq!(names, ["a.out", "a.out", "a.out", "b.txt.out", "main.out", "a.in.out"]);
    }

    #[test]
    fn long_names_stay_distinct_and_whole_characters() {
        let [first, second] = ["甲", "乙"].map(|last| answers_name(&("测".repeat(84) + last)));
        assert!(first.len() <= LONGEST_NAME && first.ends_with(".out"));
        assert_ne!(first, second);
    }

    #[test]
    fn roles_follow_the_settings() {
        let text = "[watch]\nmarker = '.ready'\nignore = ['*.md', 'drafts/', 'old/1*']\n\
                    [results]\nextension = 'res'\nreports = ['json']";
        let config: Config = toml::from_str(text).unwrap();
        let role_of = |path: &'static str| role(Path::new(path), &config);
        for input in ["a.in", "a", "#1", "a.html", "out", "old/2.in"] {
            assert_eq!(role_of(input), Role::Input, "{input}");
        }
        let ignored = [
            ".a",
            "a~",
            "~a",
            "#a#",
            "a.TMP",
            "THUMBS.DB",
            "__MACOSX/a.in",
            "a.res",
            "a.json",
            "a.out",
            "x/A.MD",
            "x/drafts/a.in",
            "old/1.in",
            ".ready",
            "x/.ready",
            "a.out.ready",
        ];
        for path in ignored {
            assert_eq!(role_of(path), Role::Ignored, "{path}");
        }
        assert_eq!(role_of("x/a.in.ready"), Role::Marker(Path::new("x/a.in")));
    }
}

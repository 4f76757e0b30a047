//! What an input's results and its marker are called.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::report::Format;

const LONGEST_NAME: usize = 255;
/// With its hash and an extension, a portable name then fits the 60 bytes of the strictest limits.
const LONGEST_PORTABLE_PART: usize = 24;

/// A file that an input gives rise to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Refusal,
    Answers(Format),
}

impl Kind {
    /// Every kind. The refusal and the plain answers, which say whether a name has a result, come first.
    pub(super) fn all() -> impl Iterator<Item = Self> {
        [Self::Refusal].into_iter().chain(Format::ALL.map(Self::Answers))
    }

    pub fn is_in_use(self, config: &Config) -> bool {
        match self {
            Self::Refusal | Self::Answers(Format::Plain) => true,
            Self::Answers(format) => config.results.reports.contains(&format),
        }
    }

    /// Whether a file is named like a kind of result that is in use.
    pub(super) fn is_result_name(name: &[u8], config: &Config) -> bool {
        let Some(dot) = memchr::memrchr(b'.', name) else { return false };
        let fits =
            |kind: &Self| name[dot + 1..].eq_ignore_ascii_case(kind.extension(config).as_bytes());
        Self::all().find(fits).is_some_and(|kind| kind.is_in_use(config))
    }

    /// The name of this result for the inputs with this [`stem`].
    pub(super) fn name(self, stem: &OsStr, config: &Config) -> OsString {
        fitted(stem.as_bytes(), &[".", self.extension(config)].concat())
    }

    fn extension(self, config: &Config) -> &str {
        match self {
            Self::Refusal => "err",
            Self::Answers(Format::Plain) => &config.results.extension,
            Self::Answers(format) => format.extension(),
        }
    }
}

/// A name or path without its `.in`. Inputs with one stem share their results.
pub fn stem(input: &OsStr) -> &OsStr {
    match input.as_bytes() {
        [stem @ .., b'.', b'i' | b'I', b'n' | b'N'] => OsStr::from_bytes(stem),
        _ => input,
    }
}

/// The other paths whose results have the same name as this one's.
pub fn same_result_names(input: &Path) -> impl Iterator<Item = PathBuf> {
    let shared = stem(input.as_os_str());
    let spellings = ["", ".in", ".IN", ".In", ".iN"].into_iter();
    let paths = spellings
        .map(move |ending| OsString::from_vec([shared.as_bytes(), ending.as_bytes()].concat()));
    paths.filter(move |path| path != input.as_os_str() && stem(path) == shared).map(PathBuf::from)
}

pub fn marker_name(input: &OsStr, config: &Config) -> Option<OsString> {
    Some([input, config.watch.marker.as_ref()?.as_ref()].into_iter().collect())
}

/// The name for an input that has to go back into the inbox and finds its own taken.
pub fn returned_name(input: &OsStr, attempt: u32) -> OsString {
    fitted(stem(input).as_bytes(), &format!(".returned-{attempt}.in"))
}

/// A stand-in that any file system can hold, and that differs from other names' in any letter case.
pub fn portable(name: &OsStr) -> OsString {
    let plain = |character: char| if character.is_ascii_alphanumeric() { character } else { '_' };
    let start: String =
        name.to_string_lossy().chars().take(LONGEST_PORTABLE_PART).map(plain).collect();
    (start + &hash_suffix(name.as_bytes())).into()
}

/// Joins the two. A stem that is too long is cut, and a hash of all of it keeps it distinct.
fn fitted(stem: &[u8], ending: &str) -> OsString {
    if stem.len() + ending.len() <= LONGEST_NAME {
        return OsString::from_vec([stem, ending.as_bytes()].concat());
    }
    let ending = hash_suffix(stem) + ending;
    let room = LONGEST_NAME - ending.len();
    // In UTF-8, up to three bytes of the form 10xxxxxx follow a character's first.
    let starts_character = |&at: &usize| stem[at] & 0xc0 != 0x80;
    let cut = (room - 3..=room).rev().find(starts_character).unwrap_or(room);
    OsString::from_vec([&stem[..cut], ending.as_bytes()].concat())
}

/// FNV-1a, because a result's name must be the same in every release.
fn hash_suffix(name: &[u8]) -> String {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x100_0000_01b3;
    let hash =
        name.iter().fold(OFFSET_BASIS, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME));
    format!("-{hash:016x}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answers_name(input: &str) -> String {
        Kind::Answers(Format::Plain)
            .name(stem(input.as_ref()), &Config::default())
            .into_string()
            .unwrap()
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
}

//! The patterns of `watch.ignore`.

use std::path::Path;

use globset::Glob;
use regex::{RegexSet, RegexSetBuilder};
use serde::Deserialize;

/// Patterns for paths in the inbox, in any letter case.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Globs(Option<RegexSet>);

impl Globs {
    /// Whether a pattern matches the whole path or its last name.
    pub fn matches(&self, path: &Path) -> bool {
        let Some(set) = &self.0 else { return false };
        set.is_match(&path.to_string_lossy())
            || path.file_name().is_some_and(|name| set.is_match(&name.to_string_lossy()))
    }
}

impl TryFrom<Vec<String>> for Globs {
    type Error = anyhow::Error;

    fn try_from(globs: Vec<String>) -> anyhow::Result<Self> {
        if globs.is_empty() {
            return Ok(Self(None));
        }
        let regexes = globs.iter().map(|glob| to_regex(glob)).collect::<Result<Vec<_>, _>>()?;
        let mut set = RegexSetBuilder::new(regexes);
        Ok(Self(Some(set.case_insensitive(true).dot_matches_new_line(true).build()?)))
    }
}

impl PartialEq for Globs {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_ref().map(RegexSet::patterns) == other.0.as_ref().map(RegexSet::patterns)
    }
}

/// globset makes a regex over bytes: `é?` becomes `(?-u)^\xc3\xa9.$`. This turns it into one over
/// characters, `^é.$`, in which `?`, `[…]` and letter case work in every script.
fn to_regex(glob: &str) -> anyhow::Result<String> {
    let glob = Glob::new(glob.trim_end_matches('/'))?;
    let mut rest = glob.regex().trim_start_matches("(?-u)").as_bytes();
    let mut regex = Vec::new();
    loop {
        rest = match rest {
            [b'\\', b'x', high, low, rest @ ..] => {
                regex.push(u8::from_str_radix(str::from_utf8(&[*high, *low])?, 16)?);
                rest
            }
            [b'\\', escaped, rest @ ..] => {
                regex.extend([b'\\', *escaped]);
                rest
            }
            [byte, rest @ ..] => {
                regex.push(*byte);
                rest
            }
            [] => return Ok(String::from_utf8(regex)?),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    use super::*;

    fn matches(glob: &str, path: impl AsRef<Path>) -> bool {
        Globs::try_from(vec![glob.to_owned()]).unwrap().matches(path.as_ref())
    }

    #[test]
    fn letter_case_and_wildcards_work_in_every_script() {
        assert!(matches("entwürfe/", "week1/ENTWÜRFE") && matches("ΟΔΟΣ", "οδος"));
        assert!(matches("第?周", "第一周") && !matches("第??周", "第一周"));
        assert!(matches("[а-в]*", "Б.in") && !matches("[а-в]*", "г.in"));
        assert!(matches("[!é].in", "è.in") && !matches("[!é].in", "É.in"));
    }

    #[test]
    fn the_rest_of_the_syntax_holds() {
        assert!(matches("*.{md,txt}", "a/b.TXT") && matches("a/**/z", "a/z"));
        assert!(matches(r"\\x41\*", r"\x41*") && !matches("a.in", "a-in"));
        assert!(matches("a*z", OsStr::from_bytes(b"a\n\xffz")));
    }
}

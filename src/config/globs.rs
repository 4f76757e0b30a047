//! The patterns of `watch.ignore`.

use std::path::Path;

use globset::{GlobBuilder, GlobSet};
use serde::Deserialize;

/// Patterns for paths in the inbox, in any letter case.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Globs {
    patterns: Vec<String>,
    set: GlobSet,
}

impl Globs {
    /// Whether a pattern matches the whole path or its last name.
    pub fn matches(&self, path: &Path) -> bool {
        !self.set.is_empty()
            && (self.set.is_match(path)
                || path.file_name().is_some_and(|name| self.set.is_match(name)))
    }
}

impl TryFrom<Vec<String>> for Globs {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        let mut set = GlobSet::builder();
        for pattern in &patterns {
            set.add(
                GlobBuilder::new(pattern.trim_end_matches('/')).case_insensitive(true).build()?,
            );
        }
        Ok(Self { set: set.build()?, patterns })
    }
}

impl PartialEq for Globs {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}

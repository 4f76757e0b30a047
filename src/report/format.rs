//! The forms that a result file can take.

use std::io::Write;
use std::path::Path;

use serde::Deserialize;

use super::html::Html;
use super::json::Json;
use super::{Explanation, Plain, Report};

/// A form of result. The names are those of `results.reports`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// One answer a line.
    #[serde(skip)]
    Plain,
    /// One JSON object.
    Json,
    /// One page.
    Html,
}

impl Format {
    /// Every format, with the plain answers first.
    pub const ALL: [Self; 3] = [Self::Plain, Self::Json, Self::Html];

    /// The usual extension of a file in this format.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Plain => "out",
            Self::Json => "json",
            Self::Html => "html",
        }
    }

    /// A report on `file` that is a whole result by itself.
    pub fn report<'a>(self, destination: impl Write + 'a, file: &'a Path) -> Box<dyn Report + 'a> {
        self.part(destination, file, Part { is_first: true, is_last: true, with_moves: false })
    }

    /// A report on `file` that may share `destination` with those on other files.
    pub fn part<'a>(
        self,
        destination: impl Write + 'a,
        file: &'a Path,
        Part { is_first, is_last, with_moves }: Part,
    ) -> Box<dyn Report + 'a> {
        match self {
            Self::Plain if with_moves => {
                let is_alone = is_first && is_last;
                Box::new(Explanation::new(destination, (!is_alone).then_some(file)))
            }
            Self::Plain => Box::new(Plain::new(destination)),
            Self::Json => Box::new(Json::new(destination, file, with_moves)),
            Self::Html => Box::new(Html::new(destination, file, is_first, is_last)),
        }
    }
}

/// One file's part in a result.
#[derive(Clone, Copy)]
pub struct Part {
    /// It opens the result.
    pub is_first: bool,
    /// It closes the result.
    pub is_last: bool,
    /// Each answer comes with its moves. A page always has them.
    pub with_moves: bool,
}

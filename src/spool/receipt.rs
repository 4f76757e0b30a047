//! What is remembered of an answered input while it stays in the inbox.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::archive::Generation;
use super::stamp::Stamp;

/// How long an answered input stays, which depends on how likely its sender is to come back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stay {
    /// It was renamed into place, or has its marker.
    Brief,
    #[default]
    Usual,
    /// It looks like an interrupted upload.
    Long,
}

/// Proof that one version of an input has its result on disk.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Receipt {
    pub stamp: Stamp,
    /// The daemon has since moved it out and back, which alters the stamp's `changed`.
    pub was_moved: bool,
    /// A hash of its bytes. One that was to leave at once, or is over the size limit, has none, and
    /// needs no copy.
    pub fingerprint: Option<u64>,
    /// It was read so soon after a change that another could have left the same stamp.
    pub is_racy: bool,
    pub is_refusal: bool,
    pub stay: Stay,
    /// A hash of the settings that decide its results.
    pub settings: u64,
    /// Its place in the archive, once one has been chosen.
    pub generation: Option<Generation>,
    /// A copy of it lies there.
    pub has_copy: bool,
    /// A file that keeps growing is not solved again before this.
    #[serde(skip)]
    pub rests_until: Option<Instant>,
}

//! Picks the few files that `status` lists out of any number.

use std::collections::BinaryHeap;

use crate::daemon::scheduler::Present;

/// The most files that each list names.
pub const MOST_LISTED: usize = 50;

/// The files with the least keys, of any number.
pub struct Shortlist<'a, K> {
    /// How many have been offered.
    pub count: usize,
    /// Each key with its file's place in `files`, the greatest first.
    keys: BinaryHeap<(K, usize)>,
    files: Vec<Present<'a>>,
}

impl<K: Ord> Default for Shortlist<'_, K> {
    fn default() -> Self {
        Self { count: 0, keys: BinaryHeap::new(), files: Vec::new() }
    }
}

impl<'a, K: Ord> Shortlist<'a, K> {
    pub fn offer(&mut self, key: K, file: Present<'a>) {
        self.count += 1;
        if self.files.len() < MOST_LISTED {
            self.keys.push((key, self.files.len()));
            self.files.push(file);
        } else if let Some(mut greatest) = self.keys.peek_mut().filter(|greatest| key < greatest.0)
        {
            self.files[greatest.1] = file;
            greatest.0 = key;
        }
    }

    pub fn into_sorted(self) -> impl Iterator<Item = (K, Present<'a>)> {
        self.keys.into_sorted_vec().into_iter().map(move |(key, place)| (key, self.files[place]))
    }
}

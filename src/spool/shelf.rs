//! Gives results their final names.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::Stat;

use super::archive::Archive;
use super::dir::{Dir, Stamp, file_type};
use super::{Draft, Input, Kind, Root};
use crate::config::Config;
use crate::{failpoint, os};

/// From this many files or folders on, one sync of the whole disk beats one for each. It also
/// waits for other programs' data, so it does not suit fewer.
pub const SYNC_ALL_FROM: usize = 8;

/// The outbox, while the results of one batch are put into it.
pub struct Shelf<'a> {
    pub outbox: &'a Root,
    pub config: &'a Config,
    pub drafts: Dir,
    pub replaced: &'a mut Archive,
    /// The folders of the outbox that have to be synced.
    pub touched: BTreeSet<PathBuf>,
}

impl Shelf<'_> {
    /// Replaces the input's older results in `dir` with `drafts`, whose first is the answer file or
    /// the refusal. Whenever that one exists, the reports beside it are its own.
    pub fn put(&mut self, dir: &Dir, input: &Input, drafts: &mut [Draft]) -> io::Result<()> {
        let mut older: Vec<(Kind, OsString)> = Vec::new();
        let mut are_same = true;
        for kind in Kind::ALL {
            // A report that is not asked for now can only be ours if it has a result beside it.
            if older.is_empty() && !kind.is_in_use(self.config) {
                continue;
            }
            let name = kind.name(input.name(), self.config);
            let is_ours = |stat: &Stat| kind.is_in_use(self.config) || file_type(stat).is_file();
            if let Some(stamp) = dir.stat(&name)?.filter(is_ours).as_ref().map(Stamp::from) {
                let draft = drafts.iter_mut().find(|draft| draft.kind == kind);
                are_same = are_same && draft.is_some_and(|draft| draft.equals(dir, &name, stamp));
                older.push((kind, name));
            }
        }
        if !are_same {
            for (_, name) in older.drain(..) {
                let generation =
                    self.replaced.place(&self.outbox.dir, dir, &input.folder().join(name), None)?;
                self.touch(&self.replaced.location(generation, input.folder()));
            }
        }
        failpoint::reach("set-aside");
        for draft in drafts.iter_mut().rev() {
            if !older.iter().any(|(kind, _)| *kind == draft.kind) {
                draft.publish(&self.drafts, dir, &draft.kind.name(input.name(), self.config))?;
            }
        }
        Ok(())
    }

    /// Notes a folder to sync, with those above it: any of them may be new.
    pub fn touch(&mut self, folder: &Path) {
        self.touched.extend(folder.ancestors().map(Path::to_owned));
    }

    pub fn sync_folders(&self) -> io::Result<()> {
        let root = &self.outbox.dir;
        if !self.config.results.sync {
            Ok(())
        } else if self.outbox.abilities.sync_all && self.touched.len() >= SYNC_ALL_FROM {
            os::sync_all(root.handle())
        } else {
            self.touched.iter().try_for_each(|folder| root.descend(folder)?.handle().sync_all())
        }
    }
}

//! Lists the inbox. Events are only hints; this is what finds every file.

use std::io;
use std::path::{Path, PathBuf};

use super::dir::{Stamp, file_type, is_no_folder};
use super::names::{self, Role};
use super::{Doing, Fault, Root, archive, input, retire};
use crate::config::Config;

/// An input as a scan saw it.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub path: PathBuf,
    pub stamp: Stamp,
    pub has_marker: bool,
}

#[derive(Default)]
pub struct Listing {
    /// The inputs, in order of arrival.
    pub inputs: Vec<Sighting>,
    pub ignored: Vec<PathBuf>,
    /// Links, pipes, sockets and devices.
    pub special: Vec<PathBuf>,
    /// The folders that could not be listed.
    pub faults: Vec<(PathBuf, Fault)>,
}

/// Lists everything. `entering` gets each folder and its inode first, so that a watch set there
/// misses nothing that the listing misses.
pub fn scan(inbox: &Root, config: &Config, mut entering: impl FnMut(&Path, u64)) -> Listing {
    let mut listing = Listing::default();
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        let mut list = || -> io::Result<()> {
            let dir = inbox.dir.descend(&folder)?;
            entering(&folder, Stamp::from(&rustix::fs::fstat(dir.handle())?).inode);
            for name in dir.names()? {
                let path = folder.join(&name);
                if names::is_ignored(&path, config) {
                    listing.ignored.extend((!is_own(&path)).then_some(path));
                    continue;
                }
                let Some(stat) = dir.stat(&name)? else { continue };
                let stamp = Stamp::from(&stat);
                if file_type(&stat).is_dir() {
                    folders.push(path);
                } else if !file_type(&stat).is_file() {
                    listing.special.push(path);
                } else if names::role(&path, config) == Role::Input {
                    let has_marker = input::marker(&dir, &name, stamp, config)?.is_some();
                    listing.inputs.push(Sighting { path, stamp, has_marker });
                }
            }
            Ok(())
        };
        match list() {
            Err(error) if is_no_folder(&error) => {}
            listed => listing
                .faults
                .extend(listed.doing("list the folder").err().map(|fault| (folder, fault))),
        }
    }
    listing.inputs.sort_by_key(|input| input.stamp.changed);
    listing
}

fn is_own(path: &Path) -> bool {
    [archive::DONE, archive::FAILED, retire::RETIRING].iter().any(|own| path.as_os_str() == *own)
}

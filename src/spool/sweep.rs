//! Goes through a tree of folders in order to empty it.

use std::io;
use std::path::Path;

use rustix::fs::Stat;

use super::dir::Dir;

/// What to do next with an entry.
pub enum Step {
    Pass,
    Enter(Dir),
    /// Afterwards the folder is removed, if it is empty.
    EnterAndRemove(Dir),
}

/// Gets each entry's folder, path and state. It decides how deep the sweep goes.
pub type Visitor<'a> = dyn FnMut(&Dir, &Path, &Stat) -> io::Result<Step> + 'a;

/// Visits the entries below `dir`, which is at `path`. One that fails stops no other, and the first
/// failure is returned.
pub fn sweep(dir: &Dir, path: &Path, visit: &mut Visitor) -> io::Result<()> {
    let mut outcome = Ok(());
    for name in dir.names()? {
        let path = path.join(&name);
        let mut visit_entry = || {
            let Some(stat) = dir.stat(&name)? else { return Ok(()) };
            match visit(dir, &path, &stat)? {
                Step::Pass => Ok(()),
                Step::Enter(inner) => sweep(&inner, &path, visit),
                Step::EnterAndRemove(inner) => {
                    sweep(&inner, &path, visit).map(|()| drop(dir.remove_folder(&name)))
                }
            }
        };
        outcome = outcome.and(visit_entry());
    }
    outcome
}

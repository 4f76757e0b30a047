//! Decides by their paths alone which files are the answers to which.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;

use super::names::{Name, Role, folder_key};

/// For each file, the index of the input that it answers. The paths are absolute.
pub fn inputs_answered(files: &[&Path]) -> Vec<Option<usize>> {
    let mut groups: HashMap<_, Vec<usize>> = HashMap::new();
    let mut folder_keys = HashMap::new();
    for (index, file) in files.iter().enumerate() {
        let folder = file.parent().unwrap_or(file);
        let folder = folder_keys.entry(folder.as_os_str()).or_insert_with(|| folder_key(folder));
        groups.entry([&folder[..], &Name::of(file).key].concat()).or_default().push(index);
    }
    let mut answered = vec![None; files.len()];
    for group in groups.values() {
        // A folder that holds them all tells nothing, even if it is called `out`.
        let is_shared = |part: &&Path| group.iter().all(|&file| files[file].starts_with(part));
        let role = |file: usize| {
            let mut own = files[file].ancestors().take_while(|part| !is_shared(part));
            own.find_map(|part| Name::of(part).role)
        };
        let (answers, inputs): (Vec<usize>, Vec<usize>) =
            group.iter().partition(|&&file| role(file) == Some(Role::Answers));
        for answer in answers {
            // `flip.out` answers `flip.in`, and not the program `flip` beside it.
            let stem = files[answer].with_extension("");
            answered[answer] = inputs.iter().copied().max_by_key(|&input| {
                (
                    files[input].with_extension("") == stem,
                    role(input).is_some(),
                    files[input] == stem,
                )
            });
        }
    }
    answered
}

/// Finds the inputs of outputs that lie apart from them.
pub struct ByName(HashMap<Vec<u8>, Vec<(Vec<u8>, usize)>>);

impl ByName {
    pub fn new<'a>(inputs: impl Iterator<Item = &'a Path>) -> Self {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for (index, input) in inputs.enumerate() {
            let folder = folder_key(input.parent().unwrap_or(input));
            by_name.entry(Name::of(input).key).or_default().push((folder, index));
        }
        Self(by_name)
    }

    /// The index of the input whose path ends like `output`. Of several it is the one least deep,
    /// and none if that is a tie.
    pub fn input_of(&self, output: &Path) -> Option<usize> {
        let parts = |key: &[u8]| key.iter().filter(|&&byte| byte == b'/').count();
        let ending = folder_key(output.parent()?);
        let mut fitting: Vec<_> = (self.0.get(&Name::of(output).key)?.iter())
            .filter(|(folder, _)| {
                folder.strip_suffix(&ending[..]).is_some_and(|rest| matches!(rest, [] | [.., b'/']))
            })
            .map(|(folder, index)| (Reverse(parts(folder)), *index))
            .collect();
        fitting.sort_unstable();
        let (depth, index) = fitting.pop()?;
        fitting.last().is_none_or(|(other, _)| *other != depth).then_some(index)
    }
}

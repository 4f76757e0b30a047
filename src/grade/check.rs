//! Compares inputs' answers with the answer files beside them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::pipeline::{self, Reading};
use crate::puzzle::{Error, Refusal};
use crate::report::{Comparison, Plain, Report};
use crate::spool::stem;
use crate::text::shown;

const ANSWER_EXTENSIONS: [&str; 3] = ["ans", "out", "a"];

/// An input and the answer files beside it.
pub struct Test {
    pub input: PathBuf,
    pub answer_files: Vec<PathBuf>,
}

/// What `check` does besides comparing.
#[derive(Clone, Copy)]
pub struct Extras {
    pub write: bool,
    pub strict: bool,
}

pub enum Finding {
    /// How each answer file differs first, if it does.
    Compared(Vec<Option<String>>),
    NoAnswerFile,
    Written(PathBuf),
    Refused(Box<Refusal>),
}

/// The tests at `paths`, each once. A named file is an input whatever it is called, unless it is an
/// answer file, as `tests/*` would name.
pub fn find(paths: &[PathBuf]) -> io::Result<Vec<Test>> {
    let (mut named, mut files) = (HashSet::new(), Vec::new());
    // A named input's answer files are found by listing its folder.
    let (mut listed, mut beside) = (HashSet::new(), Vec::new());
    for path in paths {
        if path.metadata().map_err(|error| at(path, &error))?.is_dir() {
            walk(path, &mut files)?;
            continue;
        }
        named.insert(path);
        files.push(path.clone());
        if listed.insert(path.parent()) {
            for entry in path.with_file_name(".").read_dir()? {
                beside.push(path.with_file_name(entry?.file_name()));
            }
        }
    }
    let index = answer_index(files.iter().chain(&beside));
    let mut seen = HashSet::new();
    let inputs = files.iter().filter(|file| !is_answer_file(file) && seen.insert(*file));
    let is_test = |test: &Test| {
        named.contains(&test.input)
            || is_named_as_input(&test.input)
            || !test.answer_files.is_empty()
    };
    Ok(inputs.map(|input| Test::new(input.clone(), &index)).filter(is_test).collect())
}

/// Adds the visible files below `folder`, in order of name.
fn walk(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    let is_visible = |entry: &DirEntry| {
        entry.depth() == 0 || !matches!(entry.file_name().as_bytes(), [b'.', ..] | b"__MACOSX")
    };
    let start = files.len();
    for entry in WalkDir::new(folder).into_iter().filter_entry(is_visible) {
        let entry = entry?;
        if entry.file_type().is_file() || entry.path_is_symlink() && !entry.path().is_dir() {
            files.push(entry.into_path());
        }
    }
    files[start..].sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(())
}

/// The answer files by their path without the extension.
type AnswerIndex<'a> = HashMap<OsString, BTreeSet<&'a PathBuf>>;

fn answer_index<'a>(files: impl Iterator<Item = &'a PathBuf>) -> AnswerIndex<'a> {
    let mut index = AnswerIndex::new();
    for file in files.filter(|file| is_answer_file(file)) {
        index.entry(file.with_extension("").into()).or_default().insert(file);
    }
    index
}

fn is_answer_file(path: &Path) -> bool {
    path.extension().is_some_and(|found| {
        ANSWER_EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known))
    })
}

fn is_named_as_input(path: &Path) -> bool {
    stem(path.as_os_str()) != path.as_os_str() || is_numbered(path)
}

/// Polygon calls its tests `01`, `02` and so on.
fn is_numbered(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_bytes().iter().all(u8::is_ascii_digit))
}

impl Test {
    fn new(input: PathBuf, index: &AnswerIndex) -> Self {
        let found = index.get(stem(input.as_os_str())).into_iter().flatten();
        Self { answer_files: found.map(|&file| file.clone()).collect(), input }
    }

    pub fn run(&self, reading: &Reading, extras: Extras) -> io::Result<Finding> {
        let open = |path: &Path| File::open(path).map_err(|error| at(path, &error));
        let comparisons = self.answer_files.iter().map(|path| open(path).map(Comparison::new));
        let mut comparisons = comparisons.collect::<io::Result<Vec<_>>>()?;
        let mut answers = Vec::new();
        let mut plain = (extras.write && comparisons.is_empty()).then(|| Plain::new(&mut answers));
        let mut reports: Vec<_> =
            comparisons.iter_mut().map(|report| report as &mut dyn Report).collect();
        reports.extend(plain.as_mut().map(|report| report as &mut dyn Report));

        let input = open(&self.input)?;
        let length = input.metadata()?.len();
        let verdict = pipeline::answer(input, Some(length), reading, &mut reports);
        let summary = match verdict.map_err(|error| at(&self.input, &error))? {
            Ok(summary) => summary,
            Err(refusal) => return Ok(Finding::Refused(refusal)),
        };
        match extras.strict.then(|| {
            summary
                .puzzle
                .testing()
                .hold_to_judge(open(&self.input)?)
                .map_err(|error| error.in_puzzle(summary.puzzle))
        }) {
            Some(Err(Error::Refused(refusal))) => Ok(Finding::Refused(refusal)),
            Some(Err(Error::Io(error))) => Err(error),
            _ if !comparisons.is_empty() => Ok(Finding::Compared(
                comparisons.into_iter().map(Comparison::into_difference).collect(),
            )),
            _ if extras.write => self.write(&answers).map(Finding::Written),
            _ => Ok(Finding::NoAnswerFile),
        }
    }

    /// The file appears whole or not at all, and replaces nothing.
    fn write(&self, answers: &[u8]) -> io::Result<PathBuf> {
        let mut path = stem(self.input.as_os_str()).to_owned();
        path.push(if is_numbered(&self.input) { ".a" } else { ".ans" });
        let path = PathBuf::from(path);
        let write = || {
            let permissions = Permissions::from_mode(0o666);
            let folder = path.parent().unwrap_or(Path::new("."));
            let mut draft =
                tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
            draft.write_all(answers)?;
            draft.persist_noclobber(&path).map_err(|error| error.error)
        };
        write().map_err(|error| at(&path, &error))?;
        Ok(path)
    }
}

fn at(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", shown(path)))
}

//! The example files in `tests/inputs`.

use std::fs;
use std::path::Path;

use dropsolve::Diagnostic;

use crate::*;

const INPUTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/inputs");

#[test]
fn every_readable_file_gives_its_answers() {
    let paths =
        fs::read_dir(Path::new(INPUTS).join("read")).unwrap().map(|entry| entry.unwrap().path());
    let inputs: Vec<_> = paths.filter(|path| path.extension().unwrap() == "in").collect();
    assert!(inputs.len() > 20);
    for input in inputs {
        let expected = fs::read_to_string(input.with_extension("ans")).unwrap();
        let expected: Answers = expected.lines().map(|line| line.parse().ok()).collect();
        assert_eq!(solve(fs::read(&input).unwrap()), Ok(expected), "{input:?}");
    }
}

#[test]
fn every_bad_file_is_refused_at_its_line() {
    let folder = Path::new(INPUTS).join("refuse");
    let mut messages = String::new();
    for row in fs::read_to_string(folder.join("causes.tsv")).unwrap().lines().skip(1) {
        let [file, line, _] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let refusal = solve(fs::read(folder.join(file)).unwrap()).unwrap_err();
        assert!(line.is_empty() || refusal.line() == line.parse().ok(), "{file}: {refusal}");
        let may_grow =
            ["empty.in", "stone-cut-short.in", "bowls-count-wrong.in", "bowls-zeros-in-comment.in"];
        assert_eq!(refusal.cut_short, may_grow.contains(&file), "{file}");
        messages += &format!("{}\n", Diagnostic { file: file.as_ref(), refusal: &refusal });
    }
    insta::assert_snapshot!(messages);
}

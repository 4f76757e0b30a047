//! `tests/format-1` is a spool that release 0.1.0 wrote. Its last run was killed while an input was
//! leaving.

use crate::harness::*;

#[test]
fn a_spool_of_format_1_is_served_and_loses_nothing() {
    let home = Home::empty();
    home.shell(&format!("cp -r '{PROJECT}'/tests/format-1/. ."));
    let before = files_below(&home.path(""));
    home.drop_in("week1/a.in", ROW_0);
    assert_eq!(home.run("run --once").brief(), (0, "2 files answered, 0 refused\n"));

    let after = files_below(&home.path(""));
    for (path, content) in &before {
        let is_kept = |(new, kept): (&std::path::PathBuf, &String)| {
            new.file_name() == path.file_name() && kept.starts_with(content)
        };
        assert!(after.iter().any(is_kept), "{path:?}");
    }
    assert_eq!(
        home.results(),
        ["bad.err", "week1/a.json", "week1/a.out", "week1/b.json", "week1/b.out"]
    );
    assert_eq!(
        (home.read("outbox/week1/a.out"), home.archived("inbox/.done").len()),
        ("0\n".into(), 4)
    );
    assert_eq!(
        home.read("outbox/week1/b.json"),
        before[std::path::Path::new("outbox/week1/b.json")]
    );
    home.assert_no_litter();
}

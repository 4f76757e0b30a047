//! No file is read too early.

use std::io::Write;
use std::os::unix::fs::FileExt;

use crate::harness::*;

#[test]
fn a_writer_is_waited_for_however_long_it_takes() {
    let home = Home::with("watch.patience = '1ms'");
    let early = home.append("inbox/early.in", ROW);
    let _daemon = home.start();
    let late = home.append("inbox/late.in", ROW);
    let moved = home.append("moved.in", ROW);
    home.rename("moved.in", "inbox/moved.in");
    let names = ["early", "late", "moved"];
    names.iter().for_each(|name| home.wait_for_state(&format!("{name}.in"), "open"));
    home.wait_for_log("still open for writing");
    home.wait_for_scans();
    assert_eq!(home.results(), [""; 0]);
    for (name, mut file) in names.into_iter().zip([early, late, moved]) {
        file.write_all(ROW_1.as_bytes()).unwrap();
        drop(file);
        assert_eq!(home.collect(format!("{name}.in"), format!("{name}.out")), "3\n1\n");
    }
    assert!(!home.exists("outbox/.replaced"));
}

#[test]
fn half_a_tree_waits_for_the_rest() {
    let home = Home::new();
    let _daemon = home.start();
    home.append("inbox/a.in", &STONE[..60]);
    home.wait_for_log("may be cut short: line");
    home.append("inbox/a.in", &STONE[60..]);
    assert_eq!(home.collect("a.in", "a.out"), "3\n4\n");
    assert!(home.results() == ["a.out"] && !home.exists("outbox/.replaced"));
}

#[test]
fn what_stays_cut_short_is_refused_when_patience_runs_out() {
    let home = Home::with("watch.patience = '1s'");
    let _daemon = home.start();
    let start = std::time::Instant::now();
    home.write("inbox/a.in", &STONE[..60]);
    assert!(home.collect("a.in", "a.err").contains("tree 2 ends after"));
    assert!(start.elapsed().as_secs() >= 1);
}

#[test]
fn a_plain_mistake_is_refused_without_patience() {
    let home = Home::new();
    let _daemon = home.start();
    home.write("inbox/a.in", BAD);
    assert!(home.collect("a.in", "a.err").contains("line 2: `x` is not a piece"));
}

#[test]
fn a_shell_loop_that_appends_gives_one_result() {
    let home = Home::with("watch.settle = '3s'");
    let _daemon = home.start();
    home.shell(&format!("for row in $(seq 500); do echo {} >> inbox/a.in; done", ROW.trim()));
    assert_eq!(home.collect("a.in", "a.out"), "3\n".repeat(500));
    assert!(!home.exists("outbox/.replaced"));
}

#[test]
fn a_placeholder_is_filled_or_replaced() {
    let home = Home::new();
    let _daemon = home.start();
    ["filled.in", "replaced.in"].iter().for_each(|name| home.write(format!("inbox/{name}"), ""));
    ["filled.in", "replaced.in"].iter().for_each(|name| home.wait_for_state(name, "cut_short"));
    home.write("inbox/filled.in", ROW);
    home.write("inbox/replaced.in.part", ROW);
    home.rename("inbox/replaced.in.part", "inbox/replaced.in");
    assert_eq!(home.collect("filled.in", "filled.out"), "3\n");
    assert_eq!(home.collect("replaced.in", "replaced.out"), "3\n");
    assert!(home.results().len() == 2 && !home.exists("outbox/.replaced"));
}

#[test]
fn a_file_is_given_its_size_first_and_filled_slowly() {
    let home = Home::new();
    let _daemon = home.start();
    let text = [ROW, "# a comment\n", ROW_1].concat();
    home.append("inbox/a.in", "").set_len(text.len() as u64).unwrap();
    for filled in [ROW.len(), ROW.len() + 5, text.len() - 9, text.len()] {
        home.wait_for_scans();
        home.wait_for_state("a.in", "cut_short");
        let file = std::fs::File::options().write(true).open(home.path("inbox/a.in")).unwrap();
        file.write_all_at(&text.as_bytes()[..filled], 0).unwrap();
    }
    assert_eq!(home.collect("a.in", "a.out"), "3\n1\n");
    assert!(!home.exists("outbox/.replaced"));
}

#[test]
fn a_last_row_of_any_width_waits_for_its_line_end() {
    let home = Home::with("bowls.width = 'any'");
    let _daemon = home.start();
    home.append("inbox/a.in", "1 1 1\n1 1");
    home.wait_for_state("a.in", "cut_short");
    home.append("inbox/a.in", " 0 1 1\n");
    assert_eq!(home.collect("a.in", "a.out"), "1\n2\n");
}

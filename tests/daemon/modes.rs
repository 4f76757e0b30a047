//! The settings that change what happens to inputs and results.

use rustix::process::Signal;

use crate::harness::*;

#[test]
fn a_kept_input_is_answered_again_only_when_it_changes() {
    let home = Home::with("inputs.after = 'keep'\nresults.reports = ['json', 'html']");
    let daemon = home.start();
    home.write("inbox/a.in", ROW);
    home.write("inbox/bad.in", BAD);
    home.wait_for_file("outbox/a.out", "3\n");
    home.write("inbox/a.in", ROW_1);
    home.wait_for_file("outbox/a.out", "1\n");
    home.wait_until_nothing_waits();
    home.wait_for_scans();
    let lines = home.stderr().lines().count();
    home.wait_for_scans();
    assert_eq!(home.stderr().lines().count(), lines);
    daemon.stop();

    let identities = || home.shell("stat -c '%n %i %y' outbox/a.* outbox/bad.err");
    let before = identities();
    assert_eq!(home.run("run --once").code, 1);
    assert_eq!(identities(), before);
    assert!(
        home.exists("inbox/a.in") && home.read("outbox/bad.err").contains("stays in the inbox")
    );
}

#[test]
fn kept_inputs_leave_when_the_mode_is_reloaded() {
    let home = Home::with("inputs.after = 'keep'");
    let daemon = home.start();
    home.drop_in("a.in", ROW);
    home.wait_for_file("outbox/a.out", "3\n");
    home.configure("");
    daemon.signal(Signal::HUP);
    assert_eq!(home.collect("a.in", "a.out"), "3\n");
}

#[test]
fn delete_mode_removes_only_answered_inputs() {
    let home = Home::with("inputs.after = 'delete'");
    home.drop_in("a.in", ROW);
    home.drop_in("bad.in", BAD);
    assert_eq!(home.run("run --once").code, 1);
    assert_eq!(home.archived("inbox"), [BAD]);
    assert_eq!(home.results(), ["a.out", "bad.err"]);
}

#[test]
fn an_input_waits_for_its_marker_and_both_leave() {
    let home = Home::with("watch.marker = '.ready'");
    let _daemon = home.start();
    home.drop_in("a.in", ROW);
    home.wait_for_state("a.in", "no_marker");
    home.append("inbox/a.in", ROW_1);
    home.write("inbox/a.in.ready", "");
    assert_eq!(home.collect("a.in", "a.out"), "3\n1\n");
    wait_until("the marker to leave", || !home.exists("inbox/a.in.ready"));
    assert_eq!(home.results(), ["a.out"]);
}

#[test]
fn a_kept_input_needs_a_new_marker_for_each_change() {
    let home = Home::with("inputs.after = 'keep'\nwatch.marker = '.ready'");
    let _daemon = home.start();
    home.drop_in("a.in", ROW);
    home.write("inbox/a.in.ready", "");
    home.wait_for_file("outbox/a.out", "3\n");
    home.wait_for_scans();
    home.write("inbox/a.in", ROW_1);
    home.wait_for_state("a.in", "no_marker");
    assert_eq!(home.read("outbox/a.out"), "3\n");
    home.shell("touch inbox/a.in.ready");
    home.wait_for_file("outbox/a.out", "1\n");
}

#[test]
fn old_archives_are_pruned_by_the_day_of_archiving() {
    let home = Home::with("inputs.keep_days = 30");
    let old = [
        "inbox/.done/2001-01-01/x/a.in",
        "inbox/.failed/2001-01-01.7/b.in",
        "outbox/.replaced/2001-01-01/a.out",
    ];
    old.iter()
        .chain(&["inbox/.done/notes/mine", "outside/mine"])
        .for_each(|path| home.write(path, ROW));
    home.shell("ln -s ../../../outside inbox/.done/2001-01-01/link");
    home.drop_in("a.in", ROW_1);
    home.shell("touch -t 200101010000 inbox/a.in");
    let _daemon = home.start();
    home.wait_for_log("pruned the archives folders=3");
    home.collect("a.in", "a.out");
    assert!(!old.iter().any(|path| home.exists(path)) && home.exists("outside/mine"));
    assert_eq!(home.archived("inbox/.done"), [ROW, ROW_1]);
}

#[test]
fn ignore_extension_and_width() {
    let home = Home::with("watch.ignore = ['*.md']\nresults.extension = 'res'");
    ["a.in", "notes.md", "old.res"].iter().for_each(|name| home.drop_in(name, "1 1 1\n"));
    assert_eq!(home.run("run --once --width 3").code, 0);
    assert_eq!((home.results(), home.read("outbox/a.res")), (vec!["a.res".into()], "1\n".into()));
}

#[test]
fn reports_are_those_of_solve_and_leave_with_their_answers() {
    let home = Home::with("results.reports = ['json', 'html']");
    home.write("a.in", STONE);
    home.drop_in("a.in", STONE);
    assert_eq!(home.run("run --once").code, 0);
    assert_eq!(home.read("outbox/a.json"), home.run("solve --json a.in").stdout);
    assert_eq!(home.read("outbox/a.html"), home.run("solve --html a.in").stdout);

    home.configure("");
    home.write("a.in", BAD);
    home.drop_in("a.in", BAD);
    assert_eq!(home.run("run --once").code, 1);
    assert_eq!(home.results(), ["a.err"]);
    assert!(home.read("outbox/a.err").starts_with(&home.run("solve a.in").stderr));
}

#[test]
fn a_large_result_is_compared_whole_with_the_older_one() {
    let home = Home::new();
    for (last, replaced) in [(ROW, 0), (ROW, 0), (ROW_1, 1)] {
        home.drop_in("a.in", "00000000000000000000\n".repeat(600_000) + last);
        assert_eq!(home.run("run --once").code, 0);
        assert_eq!(home.archived("outbox/.replaced").len(), replaced);
    }
    assert!(home.read("outbox/a.out") == "0\n".repeat(600_000) + "1\n");
}

#[test]
fn an_oversized_file_is_refused_unread() {
    let home = Home::new();
    home.append("inbox/a.in", ROW).set_len(5 << 30).unwrap();
    assert_eq!(home.run("run --once").code, 1);
    assert!(home.read("outbox/a.err").contains("limits.max_file_size"));
}

#[test]
fn old_results_and_empty_folders_are_pruned_only_on_request() {
    let home = Home::new();
    ["old/a.in", "mixed/old.in", "mixed/new.in"].iter().for_each(|path| home.drop_in(path, ROW));
    assert_eq!(home.run("run --once").code, 0);
    home.write("outbox/mixed/notes.txt", "");
    home.shell("touch -t 200101010000 outbox/old outbox/old/* outbox/mixed/old.out outbox/mixed/notes.txt inbox/old");
    let daemon = home.start();
    home.wait_for_scans();
    assert_eq!(home.results().len(), 4);
    home.reload(&daemon, "results.keep_days = 30");
    home.wait_for_log("pruned the results files=2");
    assert_eq!(home.results(), ["mixed/new.out", "mixed/notes.txt"]);
    assert_eq!(
        ["outbox/old", "inbox/old", "inbox/mixed"].map(|path| home.exists(path)),
        [false, false, true]
    );
}

#[test]
fn reloading_the_workers_leaves_no_thread_behind() {
    let home = Home::with("workers = 2");
    let daemon = home.start();
    let workers = || {
        home.try_shell(&format!("cat /proc/{}/task/*/comm", daemon.0.id()))
            .stdout
            .matches("worker")
            .count()
    };
    wait_until("two in each lane", || workers() == 4);
    [8, 3, 5, 2].iter().for_each(|count| home.reload(&daemon, &format!("workers = {count}")));
    wait_until("two in each lane again", || workers() == 4);
}

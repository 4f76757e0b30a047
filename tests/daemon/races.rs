//! A sender acts at the worst moment. The daemon is paused there, so each race is certain.

use std::fs;
use std::io::Write;

use crate::harness::*;

const BEFORE_MOVING: [&str; 5] =
    ["solving", "drafted", "set-aside", "published", "before-retiring"];

/// Drops `ROW` as `a.in`, and runs `interfere` while the daemon is at `point` with it.
fn race<T>(point: &str, interfere: impl FnOnce(&Home) -> T) -> (Daemon, Home, T) {
    let home = Home::new();
    let daemon = home.start();
    home.arm(point, "pause");
    home.drop_in("a.in", ROW);
    let result = home.while_paused_at(point, || interfere(&home));
    (daemon, home, result)
}

#[test]
fn a_changed_input_gets_the_result_of_its_last_content() {
    type Change = (fn(&Home), String, &'static str);
    let changes: [Change; 3] = [
        (|home| home.drop_in("a.in", ROW_1), ROW_1.into(), "1\n"),
        (|home| home.write("inbox/a.in", ROW_0), ROW_0.into(), "0\n"),
        (|home| drop(home.append("inbox/a.in", ROW_1)), [ROW, ROW_1].concat(), "3\n1\n"),
    ];
    for point in BEFORE_MOVING {
        for (change, content, answers) in &changes {
            let (daemon, home, ()) = race(point, change);
            wait_until(point, || !home.archived("inbox/.done").is_empty());
            daemon.stop();
            assert_eq!(home.archived("inbox/.done"), [content.as_str()], "{point}");
            assert_eq!(home.read("outbox/a.out"), *answers, "{point}");
            home.assert_no_litter();
        }
    }
}

#[test]
fn a_deleted_input_leaves_nothing_behind() {
    for point in ["solving", "drafted"] {
        let (daemon, home, ()) =
            race(point, |home| fs::remove_file(home.path("inbox/a.in")).unwrap());
        home.drop_in("b.in", ROW);
        home.collect("b.in", "b.out");
        daemon.stop();
        assert_eq!(home.results(), ["b.out"]);
        home.assert_no_litter();
    }
}

#[test]
fn a_writer_that_opens_at_the_last_moment_gets_its_file_back() {
    let (_daemon, home, mut file) = race("before-retiring", |home| home.append("inbox/a.in", ""));
    home.wait_for_log("was put back");
    home.wait_for_state("a.in", "open");
    file.write_all(ROW_1.as_bytes()).unwrap();
    drop(file);
    assert_eq!(home.collect("a.in", "a.out"), "3\n1\n");
}

#[test]
fn an_input_that_finds_its_name_taken_goes_back_under_another() {
    let (_daemon, home, ()) = race("before-retiring", |home| {
        home.drop_in("a.in", ROW_1);
        home.arm("retiring", "pause");
    });
    home.while_paused_at("retiring", || home.drop_in("a.in", ROW_0));
    home.wait_for_file("outbox/a.returned-1.out", "1\n");
    assert_eq!(home.collect("a.in", "a.out"), "0\n");
}

#[test]
fn an_outbox_that_vanishes_under_a_commit_costs_no_result() {
    for point in ["drafted", "published"] {
        let (_daemon, home, ()) = race(point, |home| home.rename("outbox", "gone"));
        assert_eq!(home.collect("a.in", "a.out"), "3\n");
    }
}

#[test]
fn a_stuck_file_delays_no_other_and_no_stop() {
    let home = Home::with("workers = 2");
    let daemon = home.start();
    home.arm("solving", "pause");
    home.drop_in("stuck.in", ROW);
    home.while_paused_at("solving", || {
        (0..20).for_each(|index| home.drop_in(format!("{index}.in"), ROW));
        (0..20).for_each(|index| {
            assert_eq!(home.collect(format!("{index}.in"), format!("{index}.out")), "3\n")
        });
        home.wait_for_state("stuck.in", "solving");
        daemon.stop();
    });
    assert_eq!(home.read("inbox/stuck.in"), ROW);
}

#[test]
fn a_marker_that_is_filled_late_still_leaves_with_its_input() {
    let home = Home::with("watch.marker = '.ready'");
    home.drop_in("a.in", ROW);
    home.write("inbox/a.in.ready", "");
    home.arm("before-retiring", "pause");
    let _daemon = home.start();
    home.while_paused_at("before-retiring", || home.append("inbox/a.in.ready", "a checksum"));
    wait_until("both to leave", || home.archived("inbox/.done") == [ROW, "a checksum"]);
}

#[test]
fn a_marker_for_the_next_file_is_not_taken_with_the_last() {
    let home = Home::with("watch.marker = '.ready'");
    let _daemon = home.start();
    home.arm("before-retiring", "pause");
    home.drop_in("a.in", ROW);
    home.write("inbox/a.in.ready", "");
    home.while_paused_at("before-retiring", || home.drop_in("a.in.ready", "the next"));
    wait_until("the first input", || !home.archived("inbox/.done").is_empty());
    home.drop_in("a.in", ROW_1);
    assert_eq!(home.collect("a.in", "a.out"), "1\n");
}

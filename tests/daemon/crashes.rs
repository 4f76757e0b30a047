//! The process dies at each step of a commit, and a restart needs no repair.

use crate::harness::*;

const POINTS: [&str; 7] =
    ["solving", "drafted", "set-aside", "published", "before-retiring", "retiring", "retired"];

fn crash_at(home: &Home, point: &str) {
    home.arm(point, "abort");
    assert_eq!(home.try_shell("ulimit -c 0; exec \"$0\" run --once").code, -1, "{point}");
}

#[test]
fn every_input_and_result_survives_a_crash_at_any_step() {
    for (point, (content, archive, code)) in POINTS
        .iter()
        .flat_map(|point| [(ROW_1, ".done", 0), (BAD, ".failed", 1)].map(|case| (point, case)))
    {
        let home = Home::with("results.reports = ['json']");
        home.drop_in("sub/a.in", ROW);
        assert_eq!(home.run("run --once").code, 0);
        home.drop_in("sub/a.in", content);
        crash_at(&home, point);
        if home.exists("outbox/sub/a.out") {
            assert!(
                home.read("outbox/sub/a.json")
                    .contains(&format!("\"answer\":{}", home.read("outbox/sub/a.out").trim()))
            );
        }
        assert_eq!(
            home.run("run --once").code,
            if *point == "retired" { 0 } else { code },
            "{point}"
        );

        assert_eq!(
            home.results(),
            if code == 0 { &["sub/a.json", "sub/a.out"][..] } else { &["sub/a.err"] }
        );
        assert_eq!(
            home.archived(&format!("inbox/{archive}"))
                .iter()
                .filter(|found| *found == content)
                .count(),
            1
        );
        assert_eq!(home.archived("outbox/.replaced").len(), 2, "{point}");
        home.assert_no_litter();
    }
}

#[test]
fn a_crash_just_after_moving_the_wrong_file_loses_nothing() {
    let home = Home::with("watch.settle = '0s'");
    let daemon = home.start_with(home.shell_command("ulimit -c 0; exec \"$0\" run"));
    home.arm("before-retiring", "pause");
    home.arm("retiring", "abort");
    home.drop_in("a.in", ROW);
    home.while_paused_at("before-retiring", || home.drop_in("a.in", ROW_1));
    assert!(!daemon.wait().success());
    home.drop_in("a.in", ROW_0);
    assert_eq!(home.run("run --once").code, 0);
    assert_eq!([home.read("outbox/a.out"), home.read("outbox/a.returned-1.out")], ["0\n", "1\n"]);
}

#[test]
fn an_input_and_its_marker_recover_as_a_pair() {
    for point in POINTS {
        let home = Home::with("watch.marker = '.ready'");
        home.drop_in("a.in", ROW);
        home.drop_in("a.in.ready", "marker");
        crash_at(&home, point);
        assert_eq!(home.run("run --once").code, 0, "{point}");
        assert_eq!(home.archived("inbox/.done"), [ROW, "marker"], "{point}");
        assert!(!home.exists("inbox/a.in.ready"));
    }
}

#[test]
fn delete_mode_deletes_nothing_before_its_result_is_there() {
    for point in POINTS {
        let home = Home::with("inputs.after = 'delete'");
        home.drop_in("a.in", ROW);
        crash_at(&home, point);
        assert_eq!(home.run("run --once").code, 0);
        assert_eq!(home.collect("a.in", "a.out"), "3\n", "{point}");
    }
}

#[test]
fn a_solver_panic_fails_one_file_and_no_worker() {
    let home = Home::with("workers = 1");
    let _daemon = home.start();
    home.arm("solving", "panic");
    home.drop_in("a.in", ROW);
    assert!(home.collect("a.in", "a.err").contains("a bug in dropsolve"));
    home.drop_in("b.in", ROW);
    assert_eq!(home.collect("b.in", "b.out"), "3\n");
}

#[test]
fn a_crash_while_a_file_lingers_archives_it_once() {
    let points = ["noted", "before-retiring", "retiring", "retired"];
    for (point, (content, archive)) in
        points.iter().flat_map(|point| [(ROW, ".done"), (BAD, ".failed")].map(|case| (point, case)))
    {
        let home = Home::with("inputs.linger = '1s'");
        home.write("inbox/a.in", content);
        home.arm(point, "abort");
        assert_eq!(home.try_shell("ulimit -c 0; exec \"$0\" run").code, -1, "{point}");
        home.shell("rm outbox/a.*");
        let daemon = home.start();
        wait_until(point, || !home.exists("inbox/a.in"));
        daemon.stop();
        assert_eq!(home.archived(&format!("inbox/{archive}")), [content], "{point}");
        assert_eq!(home.results(), [""; 0], "{point}");
        home.assert_no_litter();
    }
}

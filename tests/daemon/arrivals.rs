//! Every file is noticed, however it comes.

use std::fs;

use rustix::process::Signal;

use crate::harness::*;

#[test]
fn the_samples_are_answered_under_the_default_settings() {
    let home = Home::empty();
    let daemon = home.start_with(home.command(""));
    home.shell(&format!("cp '{PROJECT}'/samples/* inbox/"));
    for (puzzle, answers) in [("stone", "3\n4\n"), ("bowls", "3\n"), ("flip", "4\n")] {
        home.wait_for_file(&format!("outbox/{puzzle}.out"), answers);
        assert!(home.wait_for_lingering(&format!("{puzzle}.in")) <= Some(30));
    }
    daemon.stop();
    for puzzle in ["stone", "bowls", "flip"] {
        let line =
            format!(r#"file{{path="{puzzle}.in"}}: outcome="answered" puzzle="{puzzle}" cases="#);
        assert_eq!(home.log().matches(&line).count(), 1);
    }
    assert_eq!(home.archived("inbox/.done").len(), 3);
    home.assert_no_litter();
}

#[test]
fn a_renamed_file_is_read_at_once() {
    let home = Home::with("watch = { settle = '1h', rescan = '1h' }");
    let _daemon = home.start();
    home.drop_in("a.in", ROW);
    home.wait_for_file("outbox/a.out", "3\n");
    home.drop_in("cut.in", &STONE[..40]);
    home.wait_for_lingering("cut.in");
    assert!(home.read("outbox/cut.err").contains("tree 1 ends after"));
}

#[test]
fn files_that_come_while_it_is_stopped_starting_or_reloading() {
    let home = Home::new();
    home.drop_in("0.in", ROW);
    let daemon = home.spawn(home.command("run"));
    (1..100).for_each(|index| home.drop_in(format!("{index}.in"), ROW));
    home.wait_for_log("watching");
    for index in 100..200 {
        home.drop_in(format!("{index}.in"), ROW);
        daemon.signal(Signal::HUP);
    }
    (0..200).for_each(|index| {
        assert_eq!(home.collect(format!("{index}.in"), format!("{index}.out")), "3\n")
    });
    daemon.stop();
    assert_eq!(home.archived("inbox/.done").len(), 200);
}

#[test]
fn folder_trees_are_mirrored_without_a_periodic_scan() {
    let home = Home::with("watch = { rescan = '1h', settle = '500ms' }");
    let _daemon = home.start();
    let names: Vec<String> =
        (0..60).map(|index| format!("{}/{}/{index}", index % 3, index % 5)).collect();
    names.iter().for_each(|name| home.write(format!("tree/{name}.in"), ROW));
    home.shell("cp -r tree inbox/cp && mkdir inbox/tar && tar -C tree -c . | tar -C inbox/tar -x && mv tree inbox/mv");
    for (sender, name) in
        ["cp", "tar", "mv"].iter().flat_map(|sender| names.iter().map(move |name| (sender, name)))
    {
        assert_eq!(
            home.collect(format!("{sender}/{name}.in"), format!("{sender}/{name}.out")),
            "3\n"
        );
    }
    assert!(home.exists("inbox/cp/0/0"));
}

#[test]
fn a_folder_that_is_deleted_and_made_again_is_watched_again() {
    let home = Home::with("watch.rescan = '1h'");
    let _daemon = home.start();
    for round in 1..5 {
        for file in 0..2 {
            home.drop_in(format!("sub/{file}.in"), star(round));
            assert_eq!(
                home.collect(format!("sub/{file}.in"), format!("sub/{file}.out")),
                format!("{round}\n")
            );
        }
        fs::remove_dir(home.path("inbox/sub")).unwrap();
    }
}

#[test]
fn a_tree_that_is_swapped_while_it_is_listed_leaves_the_new_one_its_watches() {
    let home = Home::with("watch.rescan = '1h'");
    home.shell("mkdir old new; (cd old; seq 4000 | xargs mkdir); (cd new; seq 20 | xargs mkdir)");
    home.write("old/first.in", ROW);
    let _daemon = home.start();
    home.rename("old", "inbox/set");
    home.wait_for_file("outbox/set/first.out", "3\n");
    home.rename("inbox/set", "old");
    home.rename("new", "inbox/set");
    // Nothing shows when the old tree's listing has ended.
    std::thread::sleep(std::time::Duration::from_secs(1));
    (1..=20).for_each(|folder| home.drop_in(format!("set/{folder}/a.in"), ROW));
    (1..=20).for_each(|folder| home.wait_for_file(&format!("outbox/set/{folder}/a.out"), "3\n"));
}

#[test]
fn hard_links_and_odd_times() {
    let home = Home::new();
    let _daemon = home.start();
    home.write("original", ROW);
    home.shell("cp original old && cp original ahead && touch -t 200101010000 old && touch -t 203701010000 ahead");
    home.shell("ln original inbox/link && cp -p old ahead inbox/");
    for name in ["link", "old", "ahead"] {
        assert_eq!(home.collect(name, format!("{name}.out")), "3\n");
    }
}

#[test]
fn links_to_one_file_do_not_unsettle_each_other() {
    let home = Home::with("log.level = 'debug'");
    home.write("original", ROW);
    home.shell("for link in $(seq 40); do ln original inbox/$link; done");
    assert_eq!(home.run("run --once").brief(), (0, "40 files answered, 0 refused\n"));
    assert!(!home.log().contains("has to settle"));
}

#[test]
fn a_root_that_is_deleted_or_renamed_is_replaced() {
    let home = Home::new();
    let _daemon = home.start();
    let changes = [
        ("inbox", "mv inbox old-inbox && mkdir -p inbox"),
        ("outbox", "mv outbox old-outbox && mkdir -p outbox"),
        // The daemon works in the folder until it notices, which can make one `rm` fail.
        ("inbox", "mv inbox gone && until rm -rf gone; do :; done"),
        ("outbox", "mv outbox gone && until rm -rf gone; do :; done"),
    ];
    for (index, (root, script)) in changes.into_iter().enumerate() {
        home.shell(script);
        home.drop_in(format!("{index}.in"), ROW);
        assert_eq!(home.collect(format!("{index}.in"), format!("{index}.out")), "3\n");
        let said = format!("the {root} was removed or replaced; carrying on");
        wait_until(&said, || home.stderr().matches(&said).count() > index / 2);
    }
    home.shell("mv inbox gone");
    wait_until("a new inbox", || home.exists("inbox"));
    wait_until("a healthy status", || home.run("status").code == 0);
    assert_eq!(home.run("run --outbox other").code, 2, "the new inbox is locked");
}

#[test]
fn folders_past_the_depth_limit_are_named_and_left() {
    let home = Home::new();
    let [deepest, deeper] = [100, 101].map(|depth| "d/".repeat(depth) + "a.in");
    [&deepest, &deeper].iter().for_each(|path| home.drop_in(path, ROW));
    let output = home.run("run --once");
    assert!(output.code == 2 && output.stdout.contains("more than 100 folders deep"));
    assert_eq!(home.results(), [deepest.replace(".in", ".out")]);
}

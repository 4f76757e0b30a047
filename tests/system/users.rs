//! The daemon is one user, a second uploads slowly, and a third collects.

use std::io::Write;
use std::process::Stdio;

use crate::harness::*;
use crate::*;

/// `prepare` runs as the uploader, and makes the folder `sub`.
fn upload_and_collect(privileges: &str, settings: &str, prepare: &str) -> Option<Home> {
    let home = Home::with(settings);
    let setup = format!(
        "cp \"$0\" dropsolve && chown 2001 inbox outbox && {} {privileges} true",
        as_user(2001)
    );
    is_possible(&home, &setup).then_some(())?;
    home.chmod("inbox", if privileges.is_empty() { 0o777 } else { 0o1777 });
    let daemon = home.start_with(
        home.shell_command(&format!("umask 022; exec {} {privileges} ./dropsolve", as_user(2001))),
    );

    home.shell(&format!("{} sh -c '{prepare}'", as_user(2002)));
    home.wait_for_scans();
    let mut upload =
        home.shell_command(&format!("exec {} sh -c 'exec cat > inbox/sub/a.in'", as_user(2002)));
    upload.stdin(Stdio::piped());
    let mut upload = home.spawn(upload);
    let mut pipe = upload.0.stdin.take().unwrap();
    pipe.write_all(ROW.as_bytes()).unwrap();
    home.wait_for_state("sub/a.in", "open");
    pipe.write_all(ROW_1.as_bytes()).unwrap();
    drop(pipe);
    home.collect("sub/a.in", "sub/a.out");
    daemon.stop();
    assert_eq!(home.shell(&format!("{} cat outbox/sub/a.out", as_user(2003))), "3\n1\n");
    assert!(home.archived("inbox/.done").len() == 1 && !home.exists("outbox/.replaced"));
    Some(home)
}

#[test]
fn with_the_units_capabilities() {
    let home = upload_and_collect(
        &unit_capabilities(),
        "watch.patience = '1ms'",
        "mkdir -m 1755 inbox/sub",
    );
    assert!(home.is_none_or(|home| !home.log().contains("CAP_LEASE")));
}

#[test]
fn without_capabilities_events_decide() {
    let home = upload_and_collect("", "", "mkdir -m 777 inbox/sub");
    assert!(home.is_none_or(|home| home.log().matches("CAP_LEASE").count() == 1));
}

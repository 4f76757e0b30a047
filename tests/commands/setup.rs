//! `init`, `service` and `completions`.

use std::fs;

use crate::harness::*;

#[test]
fn init_writes_what_is_missing_and_nothing_else() {
    let home = Home::empty();
    assert_eq!(home.run("init new/site").code, 0);
    assert_eq!(
        home.read("new/site/config.toml"),
        fs::read_to_string(format!("{PROJECT}/config.toml")).unwrap()
    );
    assert!(home.exists("new/site/inbox") && home.exists("new/site/outbox"));

    home.write("config.toml", "inbox = 'mine'");
    assert_eq!(home.run("init").code, 0);
    assert!(home.read("config.toml") == "inbox = 'mine'" && home.exists("mine"));
}

#[test]
fn a_bad_config_stops_the_start_with_its_line() {
    let home = Home::empty();
    home.write("config.toml", "\n[watch]\nsetle = '1s'\n");
    for command in ["run", "start", "service"] {
        let output = home.run(command);
        assert!(
            output.code == 2 && output.stderr.contains("line 3") && output.stderr.contains("setle")
        );
    }
    assert!(!home.exists("inbox"));
}

#[test]
fn paths_in_a_unit_stay_text() {
    let home = Home::empty();
    home.write("100% \"odd\" $HOME\\/config.toml", "");
    let unit = home.run("service --config 100*/config.toml").stdout;
    let quoted = r#"/100%% \"odd\" $HOME\\"#;
    assert!(
        unit.contains(&format!("{quoted}/config.toml\"\n"))
            && unit.contains(&format!("{quoted}\"\n"))
    );
    assert!(unit.contains("ExecStart=\":/") && unit.contains("User=dropsolve"));

    home.write("config.toml", "inbox = \"a\\nExecStartPre=/bin/false/b\"");
    assert_eq!(home.run("service").brief(), (2, ""));
}

#[test]
fn a_user_unit_has_no_account_or_capabilities() {
    let unit = Home::empty().run("service --user").stdout;
    assert!(
        unit.contains("WantedBy=default.target")
            && !unit.contains("User=")
            && !unit.contains("Capabilit")
    );
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Home::empty().run(&format!("completions {shell}")).stdout.contains("generate"));
    }
}

//! What systemd makes of the units.

use crate::harness::*;
use crate::*;

#[test]
fn the_units_verify_and_the_system_unit_is_well_confined() {
    let home = Home::empty();
    if !is_possible(&home, "systemd-analyze --version") {
        return;
    }
    home.shell("\"$0\" init '100% odd $X' && cp \"$0\" 100*/ && 100*/dropsolve service --config 100*/config.toml > system.service");
    home.shell("\"$0\" service --user > user.service");
    home.write("new.toml", "inbox = '/usr/no-such-folder/100% odd $X'");
    home.shell("\"$0\" service --config new.toml > new.service");
    for unit in ["system.service", "user.service", "new.service"] {
        assert_eq!(
            home.shell(&format!("systemd-analyze verify --recursive-errors=no ./{unit} 2>&1")),
            ""
        );
    }
    home.shell("systemd-analyze security --offline=true --threshold=20 ./system.service");
}

#[test]
fn a_folder_that_the_unit_leaves_read_only_stops_the_start() {
    let home = Home::new();
    if !is_possible(&home, "unshare --mount mount --bind -o ro inbox inbox") {
        return;
    }
    let start_without = |folder: &str| {
        home.try_shell(&format!(
            "DROPSOLVE_UNIT=red.service USER=red unshare --mount sh -c \
             'mount --bind -o ro {folder} {folder} && exec \"$0\" run --once' \"$0\""
        ))
    };
    for folder in ["inbox", "outbox"] {
        let Output { code, stderr, .. } = start_without(folder);
        assert!(code == 2 && stderr.contains(&format!("write to the {folder}")));
        assert!(stderr.contains("--account red --output /etc/systemd/system/red.service"));
    }
    home.configure("inputs.after = 'keep'");
    assert_eq!(start_without("inbox").code, 0);
}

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
    for unit in ["system.service", "user.service"] {
        assert_eq!(
            home.shell(&format!("systemd-analyze verify --recursive-errors=no ./{unit} 2>&1")),
            ""
        );
    }
    home.shell("systemd-analyze security --offline=true --threshold=20 ./system.service");
}

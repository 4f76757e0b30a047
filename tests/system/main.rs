//! The scenarios that need root or minutes:
//!
//! ```sh
//! cargo test --release --test system -- --test-threads 1
//! ```
#![allow(clippy::unwrap_used, clippy::expect_used)]

mod disks;
#[path = "../harness/mod.rs"]
mod harness;
mod load;
mod mounts;
mod privileges;
mod systemd;
mod users;

use std::io::Write;
use std::time::Duration;

use harness::{Home, ROW_0, ROW_1};

/// Runs a step that not every machine allows. If it fails, so does the test in CI; elsewhere this
/// says that the test is skipped.
fn is_possible(home: &Home, script: &str) -> bool {
    let output = home.try_shell(script);
    if output.code != 0 {
        let why = format!("`{script}` failed: {}", output.stderr.trim());
        assert!(std::env::var_os("CI").is_none(), "{why}");
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        // The test runner would hide `eprintln!`.
        writeln!(std::io::stderr(), "SKIPPED {test}: {why}").unwrap();
    }
    output.code == 0
}

/// A file system that is unmounted when this is dropped.
struct Mount<'a>(&'a Home, &'static str);

impl<'a> Mount<'a> {
    fn new(home: &'a Home, command: &str, folder: &'static str) -> Option<Self> {
        is_possible(home, &format!("mkdir -p {folder} && {command} {folder}"))
            .then(|| Self(home, folder))
    }
}

impl Drop for Mount<'_> {
    fn drop(&mut self) {
        self.0.try_shell(&format!("umount {0} || umount -l {0}", self.1));
    }
}

/// Rows whose answers spell `number` in binary, so that every input has a result of its own.
fn numbered(number: usize) -> String {
    (0..20).map(|bit| [ROW_0, ROW_1][number >> bit & 1]).collect()
}

/// The answers to rows that `numbered` made.
fn answers_to(rows: &str) -> String {
    rows.replace(ROW_0, "0\n").replace(ROW_1, "1\n")
}

fn in_memory() -> Home {
    Home::empty_in("/dev/shm".as_ref())
}

fn as_user(id: u32) -> String {
    format!("setpriv --reuid {id} --regid {id} --clear-groups")
}

/// What `setpriv` takes to give a process the capabilities of the system unit.
fn unit_capabilities() -> String {
    let unit = Home::empty().run("service").stdout;
    let granted = unit.lines().find_map(|line| line.strip_prefix("AmbientCapabilities=")).unwrap();
    let list = granted.to_lowercase().replace("cap_", "+").replace(' ', ",");
    format!("--inh-caps {list} --ambient-caps {list}")
}

/// A pause of up to `most` microseconds that is spread evenly over the rounds.
fn jitter(round: usize, most: usize) -> Duration {
    Duration::from_micros((round * 7919 % most) as u64)
}

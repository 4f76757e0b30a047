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
mod systemd;
mod users;

use std::io::Write;

use harness::{Home, ROW_0, ROW_1};

/// Runs a step that not every machine allows. If it fails, this says that the test is skipped.
fn is_possible(home: &Home, script: &str) -> bool {
    let output = home.try_shell(script);
    if output.code != 0 {
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        // The test runner would hide `eprintln!`.
        writeln!(std::io::stderr(), "SKIPPED {test}: `{script}` failed: {}", output.stderr.trim())
            .unwrap();
    }
    output.code == 0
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

//! What people get with the default settings, under which a file settles and then lingers.

use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::rig::*;

const FILES: usize = 15_000;
const SETTLE_SECONDS: f64 = 0.5;

pub fn all(rig: &Rig) -> Result<()> {
    let with_daemon = |files: usize| -> Result<_> {
        let home = rig.filled(&rig.disk, "staging/set", files)?;
        fs::write(home.join("config.toml"), "")?;
        Ok((Background::start(&mut dropsolve("run"), &home)?, home))
    };
    let (_daemon, home) = with_daemon(0)?;
    let rows = rig.input("bowls --cases 5000000")?;
    let mut copies = 0..;
    for (work, input) in [("one small file", sample("stone")), ("5 million rows", rows)] {
        let mut copying = Vec::new();
        let mut copy = || {
            rustix::fs::sync();
            let (name, start) = (copies.next().unwrap_or(0), Instant::now());
            copying.push(run(Command::new("cp")
                .arg(&input)
                .arg(home.join(format!("inbox/{name}.in"))))?);
            wait_for(&home.join(format!("outbox/{name}.out")))
                .map(|()| start.elapsed().as_secs_f64())
        };
        let time = median((0..5).map(|_| copy()).collect::<Result<_>>()?);
        let times = [time, median(copying) + SETTLE_SECONDS];
        print_times(
            &format!("`cp` of {work}, to its result"),
            times,
            "`cp` + `watch.settle`",
            Target::None,
        );
    }

    let (_daemon, home) = with_daemon(FILES)?;
    let start = Instant::now();
    let copying = run(Command::new("cp").args(["-r", "staging/set", "inbox/"]).current_dir(&home))?;
    while fs::read_dir(home.join("outbox/set")).map_or(0, Iterator::count) < FILES {
        std::thread::sleep(Duration::from_millis(100));
    }
    let times = [start.elapsed().as_secs_f64(), copying + SETTLE_SECONDS];
    print_times(
        "`cp -r` of 15,000 files, to the last result",
        times,
        "`cp` + `watch.settle`",
        Target::None,
    );
    Ok(())
}

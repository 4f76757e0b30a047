//! One small file, and no file at all.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::fs::inotify;

use crate::rig::*;

const IDLE: Duration = Duration::from_secs(20);

pub fn start(rig: &Rig) -> Result<()> {
    for puzzle in ["stone", "bowls", "flip"] {
        let input = sample(puzzle);
        ensure_same_output(dropsolve("solve").arg(&input), &mut rig.contest(puzzle, &input)?)?;
        let ours = || run_silently(dropsolve("solve").stdin(File::open(&input)?));
        let times = in_turn(1001, ours, || {
            run_silently(rig.contest(puzzle, &input)?.stderr(std::process::Stdio::null()))
        })?;
        print_times(
            &format!("`solve` on the {puzzle} sample"),
            times,
            "`contest.c`",
            Target::Within(1.5),
        );
    }
    Ok(())
}

pub fn rename_to_result(rig: &Rig) -> Result<()> {
    for (place, name, least) in [(&rig.memory, "tmpfs", 3.0), (&rig.disk, "disk", 1.0)] {
        let (ours, theirs) = (rig.spool(place)?, rig.spool(place)?);
        let _watchers =
            (Background::start(&mut dropsolve("run"), &ours)?, rig.watch_loop(&theirs)?);
        rustix::fs::sync();
        let (mut our_files, mut their_files) = (Dropper::new(&ours)?, Dropper::new(&theirs)?);
        let times = in_turn(501, || our_files.time_one(), || their_files.time_one())?;
        print_times(
            &format!("Rename to result, on {name}"),
            times,
            "`watch-loop.sh`",
            Target::Faster(least),
        );
    }
    Ok(())
}

/// Drops files one by one. It sleeps on inotify, since polling would take a core from the watcher.
struct Dropper<'a> {
    home: &'a Path,
    events: File,
    dropped: usize,
}

impl<'a> Dropper<'a> {
    fn new(home: &'a Path) -> Result<Self> {
        let events = inotify::init(inotify::CreateFlags::CLOEXEC)?;
        inotify::add_watch(
            &events,
            home.join("outbox"),
            inotify::WatchFlags::MOVED_TO | inotify::WatchFlags::MODIFY,
        )?;
        Ok(Self { home, events: events.into(), dropped: 0 })
    }

    fn time_one(&mut self) -> Result<f64> {
        self.dropped += 1;
        let path = |folder: &str, extension: &str| {
            self.home.join(format!("{folder}/{}.{extension}", self.dropped))
        };
        let (staged, input, result) =
            (path("staging", "in"), path("inbox", "in"), path("outbox", "out"));
        let expected = fs::read(sample("stone").with_extension("ans"))?;
        fs::copy(sample("stone"), &staged)?;
        std::thread::sleep(Duration::from_millis(5));
        let start = Instant::now();
        fs::rename(staged, &input)?;
        while fs::read(&result).ok().as_ref() != Some(&expected) {
            ensure!(start.elapsed() < Duration::from_secs(10), "no right result for {input:?}");
            std::io::Read::read(&mut self.events, &mut [0; 4096])?;
        }
        Ok(start.elapsed().as_secs_f64())
    }
}

pub fn idle(rig: &Rig) -> Result<()> {
    let daemon = Background::start(&mut dropsolve("run"), &rig.spool(&rig.disk)?)?;
    let process = Path::new("/proc").join(daemon.0.id().to_string());
    let first_number = |text: &str| -> Result<f64> {
        Ok(text.split_whitespace().next().context("no number")?.parse()?)
    };
    let busy_nanoseconds = || -> Result<f64> {
        let threads = fs::read_dir(process.join("task"))?;
        threads
            .map(|thread| first_number(&fs::read_to_string(thread?.path().join("schedstat"))?))
            .sum()
    };
    let before = busy_nanoseconds()?;
    std::thread::sleep(IDLE);
    print_amount(
        "Idle, over 20 s",
        (busy_nanoseconds()? - before) / IDLE.as_nanos() as f64 * 100.0,
        0.1,
        "% of a core",
    );
    print_amount("Idle, resident", daemon.megabytes("VmRSS")?, 12.0, "MB");
    Ok(())
}

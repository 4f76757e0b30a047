//! `dropsolve test`, beside a loop that only starts the same program and reads its output.

use std::cell::Cell;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::rig::*;

const THREADS: usize = 2;
const RANDOM_RUNS: usize = 3000;
const ROUNDS: usize = 3;

pub fn rate(rig: &Rig) -> Result<()> {
    for puzzle in ["stone", "bowls", "flip"] {
        let program = compile(rig, puzzle)?;
        let beside_loop = |work: &str, flags: &str, rounds, target| {
            compare(&format!("`test {puzzle}`, {work}"), puzzle, flags, &program, rounds, target)
        };
        beside_loop(
            "random inputs",
            &format!("--runs {RANDOM_RUNS}"),
            ROUNDS,
            Target::Faster(0.7),
        )?;
        beside_loop("edge cases only", "--runs 0", 21, Target::None)?;
        if puzzle == "flip" {
            beside_loop("every board", "--exhaustive", 1, Target::Faster(0.7))?;
        }
        let suite = || -> Result<PathBuf> { Ok(rig.spool(&rig.memory)?.join("staging")) };
        let write = |folder: &Path| {
            run_silently(dropsolve(&format!("generate {puzzle} --suite")).arg(folder))
        };
        let folder = suite()?;
        write(&folder)?;
        let times =
            in_turn(21, || write(&suite()?), || run_silently(dropsolve("check").arg(&folder)))?;
        print_times(&format!("`generate {puzzle} --suite`"), times, "`check` of it", Target::None);
        beside_loop("a folder", &format!("--tests {}", folder.display()), 21, Target::None)?;
    }
    for (puzzle, bug) in [("stone", "unsorted"), ("stone", "shallow-stack"), ("flip", "wraps")] {
        let program = rig.peer(puzzle);
        let failing = || Ok(test(puzzle, "--seed 0", &program, Some(bug))?.0);
        let right = || Ok(test(puzzle, "--seed 0", &program, None)?.0);
        let work = format!("`test {puzzle}`, finding and shrinking `{bug}`");
        print_times(&work, in_turn(1, failing, right)?, "accepting", Target::None);
    }
    Ok(())
}

fn compile(rig: &Rig, puzzle: &str) -> Result<PathBuf> {
    let (source, program) = (format!("{PROJECT}/tests/programs/{puzzle}.c"), rig.peer(puzzle));
    run(Command::new("cc").args(["-O2", &source, "-o"]).arg(&program))?;
    Ok(program)
}

/// Prints the time of a test beside that of as many bare runs.
fn compare(
    work: &str,
    puzzle: &str,
    flags: &str,
    program: &Path,
    rounds: usize,
    target: Target,
) -> Result<()> {
    let runs = Cell::new(0);
    let ours = || {
        let (seconds, count) = test(puzzle, flags, program, None)?;
        runs.set(count);
        Ok(seconds)
    };
    let times = in_turn(rounds, ours, || spawn_loop(program, &sample(puzzle), runs.get()))?;
    let (runs, rate) = (runs.get(), runs.get() as f64 / times[0]);
    print_times(&format!("{work}: {runs} runs, {rate:.0} a second"), times, "a bare loop", target);
    Ok(())
}

/// The seconds and the runs of a test, which must fail just if the program is given a bug.
fn test(puzzle: &str, flags: &str, program: &Path, bug: Option<&str>) -> Result<(f64, usize)> {
    let mut command = dropsolve(&format!("test {puzzle} --json --workers {THREADS} {flags} --"));
    let start = Instant::now();
    let output = command.arg(program).args(bug).output()?;
    let seconds = start.elapsed().as_secs_f64();
    let trial: Value = serde_json::from_slice(&output.stdout)?;
    ensure!((trial["verdict"] == "accepted") == bug.is_none(), "{command:?} says {trial}");
    Ok((seconds, trial["runs"].as_u64().context("no runs")? as usize))
}

fn spawn_loop(program: &Path, input: &Path, runs: usize) -> Result<f64> {
    let share = || {
        for _ in 0..runs.div_ceil(THREADS) {
            let mut command = Command::new(program);
            let output = command.stdin(File::open(input)?).stderr(Stdio::inherit()).output()?;
            ensure!(output.status.success() && !output.stdout.is_empty());
        }
        Ok(())
    };
    let start = Instant::now();
    thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS).map(|_| scope.spawn(share)).collect();
        threads.into_iter().try_for_each(|thread| thread.join().ok().context("a loop panicked")?)
    })?;
    Ok(start.elapsed().as_secs_f64())
}

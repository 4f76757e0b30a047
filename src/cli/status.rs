//! `dropsolve status`

use std::fmt;
use std::path::PathBuf;

use clap::Args;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::exit::Exit;
use super::flags::FolderFlags;
use super::locate::{Found, find, not_running};
use super::terminal::{self, BAD, GOOD, HEADING};
use crate::daemon::status::Status as Report;
use crate::spool::Holder;

/// A daemon that has missed several heartbeats is stuck.
const LONGEST_SILENCE: SignedDuration = SignedDuration::from_secs(15);

/// Show whether the daemon runs, and what is waiting and why
#[derive(Args)]
#[command(after_help = "\
The exit status is 0 for a healthy daemon, 2 for one that a fault has stalled, and 3 for none.

Examples:
  dropsolve status
  dropsolve status --json | jq .waiting")]
pub struct Status {
    #[command(flatten)]
    folders: FolderFlags,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Status {
    pub fn run(self, config: Option<PathBuf>) -> anyhow::Result<Exit> {
        let source = self.folders.source(config);
        let config = source.load_folders()?;
        let (holder, report) = match find(&config)? {
            Found::Nothing if self.json => {
                let nothing = json!({"running": false, "healthy": false, "config": source.name()});
                return tell(format_args!("{nothing}\n"), Exit::NoDaemon);
            }
            Found::Nothing => return tell(not_running(&source, &config), Exit::NoDaemon),
            Found::Unreachable(why) => (Holder::Nobody, Err(why)),
            Found::Daemon(file, holder) => {
                let report = serde_json::from_slice::<Report>(&file.text()?);
                (
                    holder,
                    report.map_err(|_| {
                        "the daemon could not write its status; is the outbox full?".into()
                    }),
                )
            }
        };
        let pid = if let Holder::Process(pid) = holder { Some(pid.as_raw_pid()) } else { None };
        let now = Timestamp::now();
        let mut report = match report {
            Ok(report) => report,
            Err(why) if self.json => {
                let stalled =
                    json!({"running": true, "healthy": false, "pid": pid, "faults": [why]});
                return tell(format_args!("{stalled}\n"), Exit::Fault);
            }
            Err(why) => {
                return tell(
                    format_args!("dropsolve is {BAD}stalled{BAD:#}: {why}\n"),
                    Exit::Fault,
                );
            }
        };
        if now.duration_since(report.updated) > LONGEST_SILENCE {
            report
                .faults
                .push(format!("the daemon has not reported for {}", elapsed(report.updated, now)));
        } else if now > report.scan_deadline {
            report.faults.push("the scan of the inbox is overdue".into());
        }
        let exit = if report.faults.is_empty() { Exit::Success } else { Exit::Fault };
        if !self.json {
            return tell(Overview { report: &report, pid, now }, exit);
        }
        let mut object = serde_json::to_value(&report)?;
        object["running"] = true.into();
        object["healthy"] = report.faults.is_empty().into();
        object["pid"] = pid.into();
        object["uptime_seconds"] = now.duration_since(report.started).as_secs().into();
        tell(format_args!("{object}\n"), exit)
    }
}

fn tell(text: impl fmt::Display, exit: Exit) -> anyhow::Result<Exit> {
    terminal::print_verdict(text)?;
    Ok(exit)
}

struct Overview<'a> {
    report: &'a Report,
    pid: Option<i32>,
    now: Timestamp,
}

impl fmt::Display for Overview<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { report, pid, now } = *self;
        let (style, state) = if report.faults.is_empty() {
            (GOOD, "running")
        } else {
            (BAD, "running, but stalled")
        };
        let pid = pid
            .map_or_else(|| "in another container or machine".into(), |pid| format!("pid {pid}"));
        let scan = report
            .last_scan
            .map_or_else(|| "none yet".into(), |scan| format!("{} ago", elapsed(scan, now)));
        writeln!(
            out,
            "dropsolve is {style}{state}{style:#} ({pid}, up {})",
            elapsed(report.started, now)
        )?;
        writeln!(
            out,
            "  config     {}\n  inbox      {}\n  outbox     {}",
            report.config, report.inbox, report.outbox
        )?;
        writeln!(out, "  last scan  {scan}")?;
        let Report { answered, refused, waiting_count, .. } = report;
        writeln!(
            out,
            "  files      {answered} answered, {refused} refused, {waiting_count} waiting"
        )?;
        write!(out, "{}", Troubles(report))?;
        let lingering = report.lingering.iter().map(|file| match file.seconds_left {
            Some(left) => format!(
                "{}: leaves in {:#}, unless it changes",
                file.path,
                SignedDuration::from_secs(left as i64)
            ),
            None => format!("{}: stays, since inputs.after is \"keep\"", file.path),
        });
        list(out, "Done, and still in the inbox", lingering, report.lingering_count)?;
        list(out, "Ignored", report.ignored.iter().cloned(), report.ignored_count)
    }
}

/// The faults, the waiting files and the latest refusals.
pub struct Troubles<'a>(pub &'a Report);

impl fmt::Display for Troubles<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Report { faults, warnings, waiting, waiting_count, refusals, .. } = self.0;
        list(out, "Faults", faults.iter().cloned(), 0)?;
        list(out, "Warnings", warnings.iter().map(|warning| warning.replace('\n', "\n  ")), 0)?;
        let waiting = waiting.iter().map(|file| {
            format!(
                "{}: {} (for {:#})",
                file.path,
                file.reason,
                SignedDuration::from_secs(file.seconds as i64)
            )
        });
        list(out, "Waiting", waiting, *waiting_count)?;
        list(
            out,
            "Latest refusals",
            refusals.iter().map(|file| format!("{}: {}", file.path, file.cause)),
            0,
        )
    }
}

fn list(
    out: &mut fmt::Formatter,
    title: &str,
    lines: impl ExactSizeIterator<Item = String>,
    total: usize,
) -> fmt::Result {
    let unlisted = total.saturating_sub(lines.len());
    if lines.len() > 0 {
        writeln!(out, "\n{HEADING}{title}{HEADING:#}")?;
    }
    let more = (unlisted > 0).then(|| format!("and {unlisted} more"));
    lines.chain(more).try_for_each(|line| writeln!(out, "  {line}"))
}

fn elapsed(then: Timestamp, now: Timestamp) -> String {
    format!("{:#}", SignedDuration::from_secs(now.duration_since(then).as_secs().max(0)))
}

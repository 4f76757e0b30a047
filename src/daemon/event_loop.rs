//! The one loop that owns the schedule. It touches neither folder, and every send is to a channel
//! with room.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded, select_biased};
use sd_notify::NotifyState;
use signal_hook::consts::SIGHUP;
use tracing::{error, info, warn};

use super::committer::Committer;
use super::journal::Journal;
use super::log::Log;
use super::scanner::{Scan, Scanner};
use super::scheduler::{Hint, Job, Outcome, Scheduler, Wait};
use super::status::{Reporter, Status};
use super::watch::{self, Notice, Notices};
use super::worker::{self, Exits, Finished};
use super::{Context, Mode};
use crate::config::{Config, Source};
use crate::spool::{self, Role, Spool};
use crate::text::shown;

/// How long a stop waits for the jobs that are being committed.
const STOP_WAIT: Duration = Duration::from_millis(1200);
/// The status is written this soon after a change, and at least once a heartbeat.
const REPORT_DELAY: Duration = Duration::from_millis(100);
const HEARTBEAT: Duration = Duration::from_secs(4);

enum Event {
    Stop,
    Reload,
    Notice(Notice),
    Scanned(Scan),
    Finished(Finished),
    Timer,
}

pub struct EventLoop {
    source: Source,
    context: Arc<Context>,
    mode: Mode,
    scheduler: Scheduler,
    journal: Journal,
    notices: Notices,
    scanner: Scanner,
    jobs: Sender<(Job, Arc<Context>)>,
    /// The most jobs in flight. Every channel on their way has room for all of them.
    most_jobs: usize,
    exits: Exits,
    finished: Receiver<Finished>,
    reporter: Reporter,
    report_due: Instant,
    /// A large backlog takes time to sum up, so the next report waits in proportion.
    report_delay: Duration,
    heartbeat: Duration,
    /// Last, so that it is dropped after everything that may still log.
    logging: Log,
}

impl EventLoop {
    pub fn new(
        source: Source,
        context: Arc<Context>,
        mode: Mode,
        logging: Log,
        most_jobs: usize,
    ) -> anyhow::Result<Self> {
        let (config, now) = (&context.config, Instant::now());
        let scheduler = Scheduler::new(&config.watch);
        let journal = Journal::new(source.name(), config);
        let (watches, notices) = watch::start(&config.inbox);
        let (to_loop, finished) = bounded(most_jobs);
        let exits =
            Exits { committer: Committer::start(&context, most_jobs, to_loop.clone())?, to_loop };
        Ok(Self {
            scanner: Scanner::start(watches)?,
            jobs: worker::start(config.workers(), most_jobs, &exits)?,
            reporter: Reporter::start(&context.spool.outbox, &journal.status(&scheduler, now))?,
            report_due: now,
            report_delay: REPORT_DELAY,
            heartbeat: sd_notify::watchdog_enabled()
                .map_or(HEARTBEAT, |limit| HEARTBEAT.min(limit / 3)),
            source,
            context,
            mode,
            scheduler,
            journal,
            notices,
            most_jobs,
            exits,
            finished,
            logging,
        })
    }

    pub fn run(mut self, signals: &Receiver<i32>, on_ready: impl FnOnce()) -> Status {
        let mut on_ready = Some(on_ready);
        loop {
            let event = self.next_event(signals);
            let now = Instant::now();
            if !matches!(event, Event::Timer) {
                self.report_due = self.report_due.min(now + self.report_delay);
            }
            match event {
                Event::Stop => break,
                Event::Reload => self.reload(now),
                Event::Notice(notice) => self.notice(notice, now),
                Event::Finished(finished) => self.finish(finished, now),
                Event::Timer => {}
                Event::Scanned(scan) => {
                    self.scanned(scan, now);
                    if let Some(on_ready) = on_ready.take() {
                        self.announce();
                        self.logging.flush();
                        on_ready();
                    }
                    if self.has_given_up(now) && self.scheduler.running() == 0 {
                        break;
                    }
                }
            }
            self.start_what_is_due(now);
        }
        self.stop(signals)
    }

    fn next_event(&self, signals: &Receiver<i32>) -> Event {
        let has_room = self.scheduler.running() < self.most_jobs;
        let job_due =
            self.scheduler.next_due().filter(|_| has_room && !self.has_given_up(Instant::now()));
        let deadline =
            [job_due, self.scanner.due].into_iter().flatten().fold(self.report_due, Instant::min);
        // Events come first: they can void what a scan or a job is about to say.
        let event = select_biased! {
            recv(signals) -> signal => signal.map(|signal| if signal == SIGHUP { Event::Reload } else { Event::Stop }),
            recv(self.notices.receiver) -> notice => notice.map(Event::Notice),
            recv(self.scanner.scans) -> scan => scan.map(Event::Scanned),
            recv(self.finished) -> finished => finished.map(Event::Finished),
            default(deadline.saturating_duration_since(Instant::now())) => Ok(Event::Timer),
        };
        event.unwrap_or(Event::Stop)
    }

    /// Whether `--once` has nothing left that is worth another try. One more scan then ends it.
    fn has_given_up(&self, now: Instant) -> bool {
        self.mode == Mode::Once && self.scheduler.is_stuck_or_empty(now)
    }

    fn start_what_is_due(&mut self, now: Instant) {
        for [first, second] in self.scheduler.clashes.drain(..) {
            let (first, second) = (shown(first), shown(second));
            warn!(
                first,
                second, "two inputs have the same result name; the later one's result will stand"
            );
        }
        let has_given_up = self.has_given_up(now);
        while !has_given_up
            && self.scheduler.running() < self.most_jobs
            && let Some(job) = self.scheduler.next_job(now)
        {
            let _ = self.jobs.send((job, self.context.clone()));
        }
        if has_given_up && self.scheduler.running() == 0 {
            self.scanner.skip_rest(now);
        }
        if self.scanner.poll(&self.context, now) {
            self.exits.committer.recover(&self.context);
        }
        if now >= self.report_due {
            self.report(now);
        }
    }

    fn notice(&mut self, notice: Notice, now: Instant) {
        if self.notices.precedes_loss() {
            self.scheduler.events_lost(now);
            self.scanner.hurry();
        }
        match notice {
            Notice::ScanNeeded => self.scanner.hurry(),
            Notice::File(path, hint) => match spool::role(&path, &self.context.config) {
                Role::Input => self.scheduler.hint(&path, hint, now),
                Role::Marker(input) => self.scheduler.hint(input, Hint::Renamed, now),
                Role::Ignored => {}
            },
        }
    }

    fn finish(&mut self, finished: Finished, now: Instant) {
        self.journal.finished(&finished);
        let Finished { attempt, outcome, .. } = finished;
        // The fault may be that a root has gone, which only a scan mends.
        if matches!(outcome, Outcome::Folder | Outcome::Waits(Wait::Fault(_), _)) {
            self.scanner.hurry();
        }
        if let Some(wait) = self.scheduler.finished(&attempt.path, outcome, now) {
            attempt.span.in_scope(|| self.journal.waits(&wait, now));
        }
    }

    fn scanned(&mut self, scan: Scan, now: Instant) {
        self.scanner.finished(&scan, self.context.config.watch.rescan, now);
        self.journal.scanned(scan.found.as_ref().map(|(_, listing)| listing), &self.context.config);
        let Ok((spool, mut listing)) = scan.found else { return };
        // The scan may have begun before a reload.
        listing
            .inputs
            .retain(|input| spool::role(&input.path, &self.context.config) == Role::Input);
        let old = self.context.spool.clone();
        let roots = [(&old.inbox, &spool.inbox), (&old.outbox, &spool.outbox)];
        let replaced: Vec<_> =
            roots.into_iter().filter(|(old, new)| !Arc::ptr_eq(old, new)).collect();
        if !replaced.is_empty() {
            self.scheduler.void_all();
            self.switch_to(self.context.config.clone(), spool.clone(), now);
        }
        for (_, new) in replaced {
            warn!("the {} was removed or replaced; carrying on with the new one", new.role);
        }
        self.scheduler.scanned(&listing.inputs, scan.started, now);
    }

    fn reload(&mut self, now: Instant) {
        let reloading =
            NotifyState::monotonic_usec_now().map(|time| [NotifyState::Reloading, time]);
        let _ = reloading.and_then(|states| sd_notify::notify(&states));
        match self.try_reload(now) {
            Ok(()) => info!(config = self.source.name(), "reloaded the settings"),
            Err(error) => {
                error!(cause = format!("{error:#}"), "cannot reload, so the old settings stay")
            }
        }
        let _ = sd_notify::notify(&[NotifyState::Ready]);
    }

    fn try_reload(&mut self, now: Instant) -> anyhow::Result<()> {
        let (mut config, old) = (self.source.load()?, &self.context.config);
        for (key, new, old) in
            [("inbox", &mut config.inbox, &old.inbox), ("outbox", &mut config.outbox, &old.outbox)]
        {
            if new != old {
                warn!("a new {key} needs a restart; until then it stays {}", shown(old));
                new.clone_from(old);
            }
        }
        if config.workers() != old.workers() {
            self.jobs = worker::start(config.workers(), self.most_jobs, &self.exits)?;
        }
        self.switch_to(config, self.context.spool.clone(), now);
        self.scanner.hurry();
        Ok(())
    }

    /// Jobs in flight finish with the context that they began with.
    fn switch_to(&mut self, config: Config, spool: Spool, now: Instant) {
        self.logging.reconfigure(&config, &spool);
        self.scheduler.reconfigure(
            &config.watch,
            |path| spool::role(path, &config) == Role::Input,
            now,
        );
        self.context = Context::new(&self.source, config, spool);
    }

    fn announce(&self) {
        let config = &self.context.config;
        let (inbox, outbox) = (shown(&config.inbox), shown(&config.outbox));
        let message = match self.mode {
            Mode::Watch => {
                "watching: drop puzzle files into the inbox, and their answers appear in the outbox"
            }
            Mode::Once => "emptying the inbox",
        };
        info!(inbox, outbox, config = self.source.name(), workers = config.workers(), "{message}");
        let _ = sd_notify::notify(&[NotifyState::Ready]);
    }

    fn report(&mut self, now: Instant) {
        let _ = sd_notify::notify(&[NotifyState::Watchdog]);
        let status = self.journal.status(&self.scheduler, now);
        let done = status.answered + status.refused;
        self.logging.progress(done, status.waiting_count as u64);
        let is_taken = self.reporter.offer(&self.context.spool.outbox, status);
        self.report_delay = (now.elapsed() * 50).clamp(REPORT_DELAY, HEARTBEAT);
        // `--once` also has to notice when patience runs out.
        let is_idle = is_taken && self.mode == Mode::Watch;
        self.report_due = now + if is_idle { self.heartbeat } else { self.report_delay };
    }

    /// Lets the commits that have begun finish. A second signal ends the wait.
    fn stop(mut self, signals: &Receiver<i32>) -> Status {
        let _ = sd_notify::notify(&[NotifyState::Stopping]);
        self.scheduler.void_all();
        let deadline = Instant::now() + STOP_WAIT;
        while self.scheduler.running() > 0 {
            select_biased! {
                recv(self.finished) -> finished => finished.into_iter().for_each(|finished| self.finish(finished, Instant::now())),
                recv(signals) -> _ => break,
                default(deadline.saturating_duration_since(Instant::now())) => break,
            }
        }
        let status = self.journal.status(&self.scheduler, Instant::now());
        info!(answered = status.answered, refused = status.refused, "stopped");
        status
    }
}

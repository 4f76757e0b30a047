//! The threads that read and solve files.

use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crossbeam_channel::{Sender, bounded};
use tracing::Span;

use super::committer::{Committer, Solved};
use super::scheduler::{Evidence, Job, Outcome, Wait};
use super::{Context, spawn};
use crate::failpoint;
use crate::os::Writers;
use crate::pipeline::{self, Verdict};
use crate::puzzle::Refusal;
use crate::report::{Diagnostic, Format, Report};
use crate::spool::{Delivery, Draft, Fault, Input, Kind, NotOpened, Product, Receipt};
use crate::text::shown;

/// What is known of one attempt on a file, for its log line.
pub struct Attempt {
    pub path: Arc<Path>,
    pub span: Span,
    pub started: Instant,
    pub bytes: u64,
    /// `None` if the file was not read.
    pub verdict: Option<Verdict>,
}

/// The end of an attempt.
pub struct Finished {
    pub attempt: Attempt,
    pub outcome: Outcome,
    /// Set once the result is on disk.
    pub receipt: Option<Receipt>,
}

/// Where workers send what they have done.
#[derive(Clone)]
pub struct Exits {
    pub committer: Committer,
    pub to_loop: Sender<Finished>,
}

/// Starts a pool. It ends when the sender is dropped and the queue is empty.
pub fn start(
    workers: usize,
    capacity: usize,
    exits: &Exits,
) -> io::Result<Sender<(Job, Arc<Context>)>> {
    let (sender, jobs) = bounded::<(Job, Arc<Context>)>(capacity);
    for _ in 0..workers.min(capacity) {
        let (jobs, exits) = (jobs.clone(), exits.clone());
        spawn("worker", move || jobs.iter().for_each(|(job, context)| work(job, context, &exits)))?;
    }
    Ok(sender)
}

fn work(job: Job, context: Arc<Context>, exits: &Exits) {
    // The span has the highest level, so that every line about the file has its path.
    let span = tracing::error_span!("file", path = shown(&job.path));
    let mut attempt =
        Attempt { path: job.path.clone(), span, started: Instant::now(), bytes: 0, verdict: None };
    // Sending fails only while the process is ending.
    match attempt.span.clone().in_scope(|| prepare(job, &context, &mut attempt)) {
        Ok(delivery) => {
            drop(exits.committer.queue.send(Box::new(Solved { context, delivery, attempt })))
        }
        Err(outcome) => drop(exits.to_loop.send(Finished { attempt, outcome, receipt: None })),
    }
}

/// Solves the file if it is ready, and otherwise says why not.
fn prepare(job: Job, context: &Context, attempt: &mut Attempt) -> Result<Delivery, Outcome> {
    let input = open(&job, context)?;
    let waits = |wait: Wait| Outcome::Waits(wait, Some(input.stamp));
    attempt.bytes = input.stamp.size;
    if let Some(receipt) = job.receipt.filter(|receipt| receipt.stamp == input.stamp) {
        return Ok(Delivery::new(input, Product::Published(*receipt), job.is_void));
    }
    let solved = catch_unwind(AssertUnwindSafe(|| solve(&input, context, &job.is_void)));
    let (verdict, drafts) = solved
        .unwrap_or_else(|_| Ok((Err(Box::new(solver_failure())), Vec::new())))
        .map_err(|error| waits(Wait::Fault(Fault::during("answer the file", &error))))?;
    let product = match &verdict {
        Ok(summary) if summary.open_ended && !job.is_final => {
            return Err(waits(Wait::CutShort("its last line has no line end".into())));
        }
        Err(refusal) if refusal.cut_short && !job.is_final => {
            return Err(waits(Wait::CutShort(refusal.to_string().into())));
        }
        Ok(_) => Product::Answers(drafts),
        Err(refusal) => Product::Refusal(Diagnostic { file: &input.path, refusal }.to_string()),
    };
    attempt.verdict = Some(verdict);
    Ok(Delivery::new(input, product, job.is_void))
}

/// Opens the input, and sees that it has settled and that nobody writes it.
fn open(job: &Job, context: &Context) -> Result<Input, Outcome> {
    if job.is_void.load(Ordering::Relaxed) {
        return Err(Outcome::Changed(None));
    }
    let input =
        Input::open(&context.spool.inbox, job.path.clone(), &context.config).map_err(|why| {
            match why {
                NotOpened::Gone => Outcome::Gone,
                NotOpened::Folder => Outcome::Folder,
                NotOpened::Unmarked => Outcome::Waits(Wait::Marker, None),
                NotOpened::Failed(fault) => Outcome::Waits(Wait::Fault(fault), None),
            }
        })?;
    if ![Evidence::Events, Evidence::Stamp(input.stamp)].contains(&job.evidence) {
        return Err(Outcome::Changed(Some(input.stamp)));
    }
    let is_open = match input.writers() {
        Writers::None => false,
        Writers::Some => true,
        Writers::Unknown => {
            warn_of_unseen_writers();
            job.seems_open
        }
    };
    if is_open { Err(Outcome::Waits(Wait::Open, Some(input.stamp))) } else { Ok(input) }
}

fn solve(
    input: &Input,
    context: &Context,
    is_void: &AtomicBool,
) -> io::Result<(Verdict, Vec<Draft>)> {
    let Context { config, reading, spool } = context;
    let is_wanted =
        |format: &Format| *format == Format::Plain || config.results.reports.contains(format);
    let formats = || Format::ALL.into_iter().filter(is_wanted);
    let mut drafts: Vec<_> =
        formats().map(|format| Draft::new(Kind::from(format), &spool.outbox, config)).collect();
    let mut owned: Vec<_> = formats()
        .zip(&mut drafts)
        .map(|(format, draft)| format.report(draft, &input.path))
        .collect();
    let mut reports: Vec<&mut dyn Report> =
        owned.iter_mut().map(|report| &mut **report as &mut dyn Report).collect();
    failpoint::reach("solving");
    let source = Voidable { source: &input.file, is_void };
    let verdict = pipeline::answer(source, Some(input.stamp.size), reading, &mut reports)?;
    if verdict.is_err() {
        return Ok((verdict, Vec::new()));
    }
    drop(owned);
    drafts.iter_mut().try_for_each(|draft| draft.prepare(&input.path, config))?;
    Ok((verdict, drafts))
}

fn solver_failure() -> Refusal {
    Refusal::new(
        "the solver failed on this file, which is a bug in dropsolve",
        "report it with this file and what the daemon wrote to standard error",
    )
}

fn warn_of_unseen_writers() {
    static HAS_WARNED: AtomicBool = AtomicBool::new(false);
    if !HAS_WARNED.swap(true, Ordering::Relaxed) {
        tracing::warn!(
            "cannot see whether this file is open for writing (it is another user's and the daemon \
             lacks CAP_LEASE, or it is on a share); for such files, events and watch.patience decide"
        );
    }
}

/// Stops reading once the job is void.
struct Voidable<'a, R> {
    source: R,
    is_void: &'a AtomicBool,
}

impl<R: Read> Read for Voidable<'_, R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.is_void.load(Ordering::Relaxed) {
            return Err(io::Error::other("the job is void"));
        }
        self.source.read(bytes)
    }
}

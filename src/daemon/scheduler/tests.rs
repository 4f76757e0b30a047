//! A model of the inbox drives the scheduler through random arrivals, lost events and failures.

use std::collections::{BTreeMap, VecDeque};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::config::Config;
use crate::spool::{Fault, Stamp, Stay, stem};

const PATHS: [&str; 5] = ["a", "a.in", "a.IN", "b.in", "sub/b.in"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Content {
    Whole,
    CutShort,
}

#[derive(Clone, Copy)]
struct File {
    stamp: Stamp,
    content: Content,
    is_open: bool,
    is_renamed: bool,
    changed_at: Instant,
    answers: u32,
}

#[derive(Clone, Debug)]
enum Step {
    /// The flags are: renamed into place, left open, and its events are lost.
    Write(usize, Content, [bool; 3]),
    Close(usize, bool),
    Delete(usize),
    Pass(u64),
    BeginScan,
    EndScan,
    Start,
    /// Ends one of the running jobs, with a fault or not.
    Finish(usize, Option<bool>),
    Reload,
}

fn step() -> impl Strategy<Value = Step> {
    let path = || 0..PATHS.len();
    let content = prop::sample::select(vec![Content::Whole, Content::Whole, Content::CutShort]);
    prop_oneof![
        4 => (path(), content, any::<[bool; 3]>()).prop_map(|(path, content, flags)| Step::Write(path, content, flags)),
        2 => (path(), any::<bool>()).prop_map(|(path, is_lost)| Step::Close(path, is_lost)),
        1 => path().prop_map(Step::Delete),
        4 => prop_oneof![0..700_u64, 0..12_000_u64].prop_map(Step::Pass),
        1 => Just(Step::BeginScan),
        1 => Just(Step::EndScan),
        5 => Just(Step::Start),
        5 => (any::<usize>(), prop::option::weighted(0.3, any::<bool>())).prop_map(|(job, fault)| Step::Finish(job, fault)),
        1 => Just(Step::Reload),
    ]
}

fn policy() -> Policy {
    Policy::new(&Config::default(), Mode::Watch)
}

struct World {
    scheduler: Scheduler,
    now: Instant,
    files: BTreeMap<&'static str, File>,
    versions: u64,
    scan: Option<(Instant, Vec<Sighting>)>,
    /// Each job, with the file as the worker found it.
    running: VecDeque<(Job, Option<File>)>,
}

impl World {
    fn new() -> Self {
        let scheduler = Scheduler::new(policy(), HashMap::new());
        Self {
            scheduler,
            now: Instant::now(),
            files: BTreeMap::new(),
            versions: 0,
            scan: None,
            running: VecDeque::new(),
        }
    }

    fn take(&mut self, step: Step) {
        self.now += Duration::from_micros(1);
        match step {
            Step::Write(path, content, [is_renamed, is_open, is_lost]) => {
                self.versions += 1;
                let stamp = Stamp { inode: self.versions, ..Stamp::default() };
                self.files.insert(
                    PATHS[path],
                    File { stamp, content, is_open, is_renamed, changed_at: self.now, answers: 0 },
                );
                self.tell(path, if is_renamed { Hint::Renamed } else { Hint::Written }, is_lost);
                if !is_open && !is_renamed {
                    self.tell(path, Hint::Closed, is_lost);
                }
            }
            Step::Close(path, is_lost) => {
                if self
                    .files
                    .get_mut(PATHS[path])
                    .is_some_and(|file| std::mem::take(&mut file.is_open))
                {
                    self.tell(path, Hint::Closed, is_lost);
                }
            }
            Step::Delete(path) => drop(self.files.remove(PATHS[path])),
            Step::Pass(milliseconds) => self.now += Duration::from_millis(milliseconds),
            Step::BeginScan => {
                let sighting = |(path, file): (&&str, &File)| Sighting {
                    path: Path::new(path).into(),
                    digest: file.stamp.digest(None),
                    arrived: 0,
                };
                self.scan = Some((self.now, self.files.iter().map(sighting).collect()));
            }
            Step::EndScan => {
                if let Some((started, inputs)) = self.scan.take() {
                    self.scheduler.sighted(inputs, started, self.now);
                    self.scheduler.forget_unseen(started, |_| false);
                }
            }
            Step::Start => self.start(),
            Step::Finish(index, fault) => {
                if let Some((job, read)) = self.running.remove(index % self.running.len().max(1)) {
                    let (outcome, receipt) = self.outcome(&job, read, fault);
                    self.scheduler.finished(&job, outcome, receipt, self.now);
                }
            }
            Step::Reload => self.scheduler.reconfigure(policy(), |_| true, self.now),
        }
        assert_eq!(self.scheduler.running(Lane::Small), self.running.len());
    }

    fn tell(&mut self, path: usize, hint: Hint, is_lost: bool) {
        if is_lost {
            self.scheduler.events_lost(self.now);
        } else {
            self.scheduler.hint(Path::new(PATHS[path]).into(), hint, self.now);
        }
    }

    fn start(&mut self) {
        self.scheduler.wake_due(self.now);
        let Some(job) = self.scheduler.next_job(Lane::Small, self.now) else { return };
        let shares_name =
            |(other, _): &(Job, _)| stem(other.path.as_os_str()) == stem(job.path.as_os_str());
        assert!(!self.running.iter().any(shares_name), "{:?} runs twice at once", job.path);
        let file = self.files.get(job.path.to_str().unwrap()).copied();
        self.running.push_back((job, file));
    }

    /// Acts as the threads of a job do. The fault, if any, comes after publishing or before.
    fn outcome(
        &mut self,
        job: &Job,
        read: Option<File>,
        fault: Option<bool>,
    ) -> (Outcome, Option<Receipt>) {
        let (path, policy) = (job.path.to_str().unwrap(), policy());
        let Some(file) = read else { return (Outcome::Gone, None) };
        let digest = file.stamp.digest(None);
        let waits = |wait| Outcome::Waits(wait, Some(digest));
        let earlier = job.earlier.as_deref().filter(|earlier| earlier.stamp == file.stamp);
        let is_cancelled = job.flags.is_cancelled.load(Ordering::Relaxed);
        if ![Evidence::Events, Evidence::Seen(digest)].contains(&job.evidence) {
            return (Outcome::Changed(Some(digest)), None);
        } else if file.is_open {
            return (waits(Wait::Open), None);
        } else if file.content == Content::CutShort && !job.is_final && earlier.is_none() {
            return (waits(Wait::CutShort("".into())), None);
        } else if self.files.get(path).map(|now| now.stamp) != Some(file.stamp) || is_cancelled {
            return (Outcome::Changed(None), None);
        } else if fault == Some(false) {
            return (Outcome::Waits(Wait::Fault(Fault::new("full")), None), None);
        }
        let (quiet, answers) =
            (self.now - file.changed_at, &mut self.files.get_mut(path).unwrap().answers);
        let wait = if file.content == Content::Whole { policy.settle } else { policy.patience };
        assert!(file.is_renamed || quiet >= wait, "{path} was read too early");
        *answers += u32::from(earlier.is_none());
        assert_eq!(*answers, 1, "{path} was answered twice");
        let stay = if job.arrival == Arrival::Renamed { Stay::Brief } else { Stay::Usual };
        let new = Receipt {
            stamp: file.stamp,
            stay,
            settings: policy.settings,
            has_copy: true,
            ..Receipt::default()
        };
        let receipt = earlier.cloned().unwrap_or(new);
        if !policy.is_over(receipt.stay, self.now - job.changed_at) {
            return (waits(Wait::Lingering), Some(receipt));
        } else if fault.is_some() {
            return (Outcome::Unmoved(Fault::new("stuck"), digest), Some(receipt));
        }
        let stay = if file.is_renamed { Stay::Brief } else { Stay::Usual };
        assert!(policy.is_over(stay, quiet), "{path} left too early");
        self.files.remove(path);
        (Outcome::Gone, Some(receipt))
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(3185), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_file_is_stranded_read_early_removed_early_or_answered_twice(steps in prop::collection::vec(step(), 1..150)) {
        let mut world = World::new();
        steps.into_iter().for_each(|step| world.take(step));
        // From here on nothing goes wrong. One scan has to be enough to find all that is left.
        (0..PATHS.len()).for_each(|path| world.take(Step::Close(path, true)));
        (0..PATHS.len()).for_each(|_| world.take(Step::Finish(0, None)));
        [Step::BeginScan, Step::EndScan].into_iter().for_each(|step| world.take(step));
        for _ in 0..100 {
            world.now = world.now.max(world.scheduler.next_due().unwrap_or(world.now));
            [Step::Start, Step::Finish(0, None)].into_iter().for_each(|step| world.take(step));
        }
        prop_assert_eq!(world.files.keys().collect::<Vec<_>>(), Vec::<&&str>::new());
        prop_assert!(world.scheduler.entries.is_empty() && world.scheduler.next_due().is_none());
    }
}

#[test]
fn pauses_after_a_fault_grow_to_a_limit_and_are_news_once() {
    let (mut scheduler, mut now) = (Scheduler::new(policy(), HashMap::new()), Instant::now());
    scheduler.hint(Path::new("a").into(), Hint::Renamed, now);
    let attempts = (0..8).map(|_| {
        scheduler.wake_due(now);
        let job = scheduler.next_job(Lane::Small, now).unwrap();
        let news = scheduler.finished(
            &job,
            Outcome::Waits(Wait::Fault(Fault::new("full")), None),
            None,
            now,
        );
        let pause = scheduler.next_due().unwrap() - now;
        now += pause;
        (pause.as_millis(), news.is_some())
    });
    let (pauses, news): (Vec<_>, Vec<_>) = attempts.collect();
    assert_eq!(pauses, [100, 200, 400, 800, 1600, 3200, 5000, 5000]);
    assert_eq!(news, [true, false, false, false, false, false, false, false]);
}

#[test]
fn a_lone_file_waits_for_no_backlog_and_a_smaller_for_no_larger() {
    let (mut scheduler, now) = (Scheduler::new(policy(), HashMap::new()), Instant::now());
    let arrive = |scheduler: &mut Scheduler, path: &str| {
        scheduler.hint(Path::new(path).into(), Hint::Renamed, now);
        scheduler.wake_due(now);
    };
    (0..20_000).for_each(|index| arrive(&mut scheduler, &format!("busy/{}/{index}", index % 100)));
    let started =
        [900 << 20, 2 << 20].map(|size| (scheduler.next_job(Lane::Small, now).unwrap(), size));
    arrive(&mut scheduler, "quiet/a.in");
    let mut jobs = std::iter::from_fn(|| scheduler.next_job(Lane::Small, now));
    assert!(jobs.position(|job| job.path.starts_with("quiet")).unwrap() < 200);

    started
        .iter()
        .for_each(|(job, size)| drop(scheduler.finished(job, Outcome::Large(*size), None, now)));
    scheduler.wake_due(now);
    assert_eq!(scheduler.next_job(Lane::Large, now).unwrap().path, started[1].0.path);
}

//! A model of the inbox drives the scheduler through random arrivals, lost events and failures.

use std::collections::{BTreeMap, VecDeque};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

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
        let scheduler = Scheduler::new(&Watch::default());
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
                    File { stamp, content, is_open, is_renamed, changed_at: self.now },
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
                    path: path.into(),
                    stamp: file.stamp,
                    has_marker: false,
                };
                self.scan = Some((self.now, self.files.iter().map(sighting).collect()));
            }
            Step::EndScan => {
                if let Some((started, inputs)) = self.scan.take() {
                    self.scheduler.scanned(&inputs, started, self.now);
                }
            }
            Step::Start => self.start(),
            Step::Finish(index, fault) => {
                if let Some((job, read)) = self.running.remove(index % self.running.len().max(1)) {
                    let outcome = self.outcome(&job, read, fault);
                    self.scheduler.finished(&job.path, outcome, self.now);
                }
            }
            Step::Reload => self.scheduler.reconfigure(&Watch::default(), |_| true, self.now),
        }
        assert_eq!(self.scheduler.running(), self.running.len());
    }

    fn tell(&mut self, path: usize, hint: Hint, is_lost: bool) {
        if is_lost {
            self.scheduler.events_lost(self.now);
        } else {
            self.scheduler.hint(PATHS[path].as_ref(), hint, self.now);
        }
    }

    fn start(&mut self) {
        let Some(job) = self.scheduler.next_job(self.now) else { return };
        let shares_name =
            |(other, _): &(Job, _)| stem(other.path.as_os_str()) == stem(job.path.as_os_str());
        assert!(!self.running.iter().any(shares_name), "{:?} runs twice at once", job.path);
        let file = self.files.get(job.path.to_str().unwrap()).copied();
        self.running.push_back((job, file));
    }

    /// Acts as the worker and the committer do. The fault, if any, comes after publishing or before.
    fn outcome(&mut self, job: &Job, read: Option<File>, fault: Option<bool>) -> Outcome {
        let (path, watch) = (job.path.to_str().unwrap(), Watch::default());
        let Some(file) = read else { return Outcome::Gone };
        let waits = |wait| Outcome::Waits(wait, Some(file.stamp));
        if ![Evidence::Events, Evidence::Stamp(file.stamp)].contains(&job.evidence) {
            return Outcome::Changed(Some(file.stamp));
        } else if file.is_open {
            return waits(Wait::Open);
        } else if file.content == Content::CutShort && !job.is_final {
            return waits(Wait::CutShort("".into()));
        } else if self.files.get(path).map(|now| now.stamp) != Some(file.stamp)
            || job.is_void.load(Ordering::Relaxed)
        {
            return Outcome::Changed(None);
        }
        let wait = if file.content == Content::Whole { watch.settle } else { watch.patience };
        assert!(file.is_renamed || self.now >= file.changed_at + wait, "{path} was read too early");
        match fault {
            Some(true) => Outcome::Unmoved(Receipt::for_test(file.stamp), Fault::new("stuck")),
            Some(false) => Outcome::Waits(Wait::Fault(Fault::new("full")), None),
            None => {
                self.files.remove(path);
                Outcome::Gone
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(3185), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_file_is_stranded_read_early_or_run_twice(steps in prop::collection::vec(step(), 1..150)) {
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
        prop_assert!(world.scheduler.names.is_empty() && world.scheduler.queue.tickets.is_empty());
    }
}

#[test]
fn pauses_after_a_fault_grow_to_a_limit_and_are_news_once() {
    let (mut scheduler, mut now) = (Scheduler::new(&Watch::default()), Instant::now());
    scheduler.hint("a".as_ref(), Hint::Renamed, now);
    let attempts = (0..8).map(|_| {
        let job = scheduler.next_job(now).unwrap();
        let news = scheduler.finished(
            &job.path,
            Outcome::Waits(Wait::Fault(Fault::new("full")), None),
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

//! Does tasks on the idle cores, and takes their results in order.

use std::collections::VecDeque;
use std::io;
use std::thread::{self, ScopedJoinHandle};

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use crate::resources::{Core, Resources};

/// Enough that no thread waits for work while one result is being taken.
const TASKS_PER_THREAD: usize = 3;

/// Runs `work` on each task, and hands the results to `take` until that returns false.
///
/// The calling thread works too whenever the next result is not ready. A helper stops after its
/// task if another file needs the core, and is started again once a core is idle.
pub fn in_order<Task: Send, Done: Send>(
    resources: &Resources,
    tasks: impl Iterator<Item = Task>,
    work: impl Fn(Task) -> Done + Sync,
    mut take: impl FnMut(Done) -> io::Result<bool>,
) -> io::Result<()> {
    let mut tasks = tasks.fuse();
    let (assign, assigned) = unbounded::<(Task, Sender<Done>)>();
    let run = |(task, reply): (Task, Sender<Done>)| drop(reply.send(work(task)));
    thread::scope(|scope| {
        let (assign, assigned, run) = (assign, &assigned, &run);
        let mut helpers: Vec<ScopedJoinHandle<()>> = Vec::new();
        let mut replies: VecDeque<Receiver<Done>> = VecDeque::new();
        let outcome = loop {
            helpers.retain(|helper| !helper.is_finished());
            let room = ((helpers.len() + 1) * TASKS_PER_THREAD).saturating_sub(replies.len());
            for task in tasks.by_ref().take(room) {
                let (reply, receiver) = bounded(1);
                let _ = assign.send((task, reply));
                replies.push_back(receiver);
            }
            if assigned.len() > 1
                && let Some(core) = resources.borrow_core()
            {
                let help = move |core: &Core| {
                    while !core.is_wanted_back()
                        && let Ok(task) = assigned.recv()
                    {
                        run(task);
                    }
                };
                // Without another thread, the work only takes longer.
                if let Some(helper) = core.start(scope, help) {
                    helpers.push(helper);
                    continue;
                }
            }
            let Some(reply) = replies.pop_front() else { break Ok(()) };
            while reply.is_empty()
                && let Ok(task) = assigned.try_recv()
            {
                run(task);
            }
            // No reply means that a helper has panicked, and the scope passes that on.
            match reply.recv().map_or(Ok(false), &mut take) {
                Ok(true) => {}
                stop => break stop.map(drop),
            }
        };
        assigned.try_iter().for_each(drop);
        drop(assign);
        outcome
    })
}

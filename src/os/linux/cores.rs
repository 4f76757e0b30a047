//! Which core a thread runs on.

use rustix::thread::{sched_getaffinity, sched_getcpu, sched_setaffinity};

pub fn current_core() -> usize {
    sched_getcpu()
}

/// Moves this thread off `core` if it is there and may be, and leaves it free to run anywhere again.
pub fn leave_core(core: usize) {
    if current_core() == core
        && let Ok(allowed) = sched_getaffinity(None)
    {
        let mut others = allowed;
        others.unset(core);
        let _ = sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &allowed));
    }
}

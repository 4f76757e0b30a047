//! Waits for a thread to get through its queue.

use std::time::Duration;

use crossbeam_channel::{Sender, bounded};

/// Each wait gives up after this long, so that a stuck reader cannot keep the daemon from ending.
const PATIENCE: Duration = Duration::from_millis(500);

/// Queues the `message` that holds a sender, and waits until the thread has dropped that.
pub fn flush<M>(queue: &Sender<M>, message: fn(Sender<()>) -> M) {
    let (done, wait) = bounded(1);
    if queue.send_timeout(message(done), PATIENCE).is_ok() {
        let _ = wait.recv_timeout(PATIENCE);
    }
}

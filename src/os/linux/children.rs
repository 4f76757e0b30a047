//! Keeping track of child processes.

use std::os::fd::OwnedFd;

use rustix::process::Pid;

/// A descriptor that becomes readable when a child ends.
pub fn exit_notice(child: Pid) -> Option<OwnedFd> {
    rustix::process::pidfd_open(child, rustix::process::PidfdFlags::empty()).ok()
}

/// Makes each descendant that loses its parent a child of this process's main thread.
pub fn adopt_orphans() {
    // If this is refused, orphans go to init as they do on other systems.
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
}

/// The children of the main thread, without those that other threads have started.
pub fn of_main_thread() -> Vec<Pid> {
    let path = format!("/proc/self/task/{}/children", std::process::id());
    let list = std::fs::read_to_string(path).unwrap_or_default();
    list.split_whitespace().filter_map(|number| Pid::from_raw(number.parse().ok()?)).collect()
}

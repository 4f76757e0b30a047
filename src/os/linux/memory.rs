//! How much memory the process can have.

use std::fs;
use std::path::Path;

/// The machine's memory, or the lowest limit of the control groups that this process is in.
pub fn memory_limit() -> u64 {
    let machine = rustix::system::sysinfo();
    #[allow(clippy::useless_conversion, reason = "the field's type differs between processors")]
    let mut limit = u64::from(machine.totalram).saturating_mul(machine.mem_unit.into());
    // Each line is `id:controllers:group`. Version 2 of control groups names no controller.
    for line in fs::read_to_string("/proc/self/cgroup").unwrap_or_default().lines() {
        let (root, file, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("/sys/fs/cgroup", "memory.max", group),
            [_, "memory", group] => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
            _ => continue,
        };
        for group in Path::new(group.trim_start_matches('/')).ancestors() {
            let text = fs::read_to_string(Path::new(root).join(group).join(file));
            limit = limit.min(text.unwrap_or_default().trim().parse().unwrap_or(u64::MAX));
        }
    }
    limit
}

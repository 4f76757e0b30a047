//! Lets a test stop a debug build at an exact step. A release build holds none of this.
//!
//! `DROPSOLVE_FAILPOINTS` names a folder. A file there that is named after a point arms it once,
//! and says what to do: `panic`, `abort` or `pause`. The file is renamed to `<point>.reached`, and
//! a pause lasts until that is deleted.

#[cfg(not(debug_assertions))]
pub fn reach(_point: &str) {}

#[cfg(debug_assertions)]
pub fn reach(point: &str) {
    let Some(folder) = std::env::var_os("DROPSOLVE_FAILPOINTS") else { return };
    let armed = std::path::Path::new(&folder).join(point);
    let reached = armed.with_extension("reached");
    let Ok(action) = std::fs::read_to_string(&armed) else { return };
    if std::fs::rename(&armed, &reached).is_err() {
        return;
    }
    match action.as_str() {
        "panic" => panic!("failpoint {point}"),
        "abort" => std::process::abort(),
        _ => {
            while reached.exists() {
                std::thread::sleep(std::time::Duration::from_millis(2));
            }
        }
    }
}

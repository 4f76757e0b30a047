//! The text of a unit.

use std::path::PathBuf;

use super::quoting::{program, quoted};
use super::sandbox::Sandbox;

pub struct Unit {
    pub binary: PathBuf,
    /// The config.
    pub file: PathBuf,
    /// `None` for a user unit.
    pub sandbox: Option<Sandbox>,
}

impl Unit {
    pub fn text(&self) -> anyhow::Result<String> {
        let (binary, file) = (program(&self.binary)?, quoted(&self.file)?);
        let (order, confinement, target) = match &self.sandbox {
            Some(sandbox) => {
                ("After=local-fs.target remote-fs.target\n", sandbox.text()?, "multi-user")
            }
            None => ("", "NoNewPrivileges=yes\n".into(), "default"),
        };
        Ok(format!(
            "\
[Unit]
Description=dropsolve, a drop folder that solves puzzles
{order}
[Service]
Type=notify
ExecStart={binary} run --config {file}
# The signal comes first, so that the daemon's log and status tell of a bad file too.
ExecReload=kill -HUP $MAINPID
ExecReload={binary} check-config --reloaded --config {file}
Restart=on-failure
RestartSec=2
WatchdogSec=30
# Log lines bring their own priority. Any other output is an error.
SyslogLevel=err
{confinement}
[Install]
WantedBy={target}.target
"
        ))
    }
}

//! `dropsolve service`

mod folder;
mod quoting;
mod sandbox;
mod unit;
pub mod write_access;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Args;

use super::exit::Exit;
use super::terminal;
use crate::config::Source;
use crate::spool::Spool;
use crate::text::shown;
use folder::Folder;
use sandbox::Sandbox;
use unit::Unit;

/// Print a systemd unit for this binary and config
#[derive(Args)]
#[command(after_help = "\
Examples:
  sudo dropsolve service --output /etc/systemd/system/dropsolve.service
  dropsolve service --user --output ~/.config/systemd/user/dropsolve.service")]
pub struct Service {
    /// Print a unit for `systemctl --user`
    #[arg(long)]
    user: bool,
    /// The account that the system unit runs as
    #[arg(long, value_name = "NAME", default_value = "dropsolve", conflicts_with = "user", value_parser = account)]
    account: String,
    /// The binary to run [default: this one]
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Write the unit to this file instead
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// For a package: the path that the config will have on another machine
    #[arg(long, value_name = "FILE", hide = true)]
    installed_config: Option<PathBuf>,
}

impl Service {
    pub fn run(self, config: Option<PathBuf>) -> anyhow::Result<Exit> {
        let unit = self.unit(config)?.text()?;
        match &self.output {
            Some(file) => {
                fs::write(file, unit).with_context(|| format!("cannot write {}", shown(file)))?
            }
            None => terminal::print(unit)?,
        }
        Ok(Exit::Success)
    }

    fn unit(&self, config: Option<PathBuf>) -> anyhow::Result<Unit> {
        let source = Source { file: Source::find_file(config), ..Source::default() };
        let config = source.load()?;
        Spool::ensure_apart(&config)?;
        let file = self.installed_config.clone().or(source.file);
        let file =
            file.context("a service needs a config file: run `dropsolve init`, or pass --config")?;
        let binary =
            self.binary.as_ref().map_or_else(std::env::current_exe, std::path::absolute)?;
        ensure!(
            !binary.to_string_lossy().contains(['"', '\'', '\\']),
            "systemd cannot run {}: move it to a path with no quote or backslash",
            shown(&binary)
        );
        if self.user {
            return Ok(Unit { binary, file, sandbox: None });
        }
        let folders = match self.installed_config {
            Some(_) => [config.inbox, config.outbox].map(Folder::packaged),
            None => [Folder::find(config.inbox)?, Folder::find(config.outbox)?],
        };
        let files = [binary.clone(), file.clone()];
        let sandbox = Sandbox { account: self.account.clone(), folders, files };
        Ok(Unit { binary, file, sandbox: Some(sandbox) })
    }
}

fn account(name: &str) -> Result<String, &'static str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
    if matches!(name, "" | "root" | "0") || !name.bytes().all(is_plain) {
        return Err("give the name of an account other than root");
    }
    Ok(name.to_owned())
}

//! `dropsolve service`

use std::collections::BTreeSet;
use std::fmt::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Args;

use super::exit::Exit;
use super::terminal;
use crate::config::Source;
use crate::spool::Spool;
use crate::text::shown;

const SANDBOX: &str = include_str!("sandbox.conf");
/// Folders that the daemon's capabilities would let it read, and that it has no business in.
const PRIVATE: [&str; 11] = [
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/ssh",
    "/etc/ssl/private",
    "/boot",
    "/var/backups",
    "/var/lib",
    "/var/log",
    "/var/mail",
];
/// Folders that are too much to make writable for the sake of one below them.
const SHARED_PARENTS: [&str; 12] = [
    "/",
    "/etc",
    "/home",
    "/root",
    "/run",
    "/usr",
    "/usr/local",
    "/var",
    "/var/lib",
    "/var/spool",
    "/srv",
    "/opt",
];

/// Print a systemd unit for this binary and config
#[derive(Args)]
#[command(after_help = "\
Examples:
  sudo useradd --system dropsolve
  dropsolve service | sudo tee /etc/systemd/system/dropsolve.service
  dropsolve service --user > ~/.config/systemd/user/dropsolve.service")]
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
    /// The path that the config will have, if it is to be installed elsewhere
    #[arg(long, value_name = "FILE", hide = true)]
    installed_config: Option<PathBuf>,
}

impl Service {
    pub fn run(self, config: Option<PathBuf>) -> anyhow::Result<Exit> {
        let source = Source { file: Source::find_file(config), ..Source::default() };
        let config = source.load()?;
        Spool::ensure_apart(&config)?;
        let file = self.installed_config.or(source.file);
        let file =
            file.context("a service needs a config file: run `dropsolve init`, or pass --config")?;
        let binary = self.binary.map_or_else(std::env::current_exe, std::path::absolute)?;
        // systemd refuses these in the name of a program, however they are written.
        let is_refused = |byte: &u8| b"\"'\\".contains(byte);
        ensure!(
            !binary.as_os_str().as_bytes().iter().any(is_refused),
            "systemd cannot run {}: move it to a path with no quote or backslash",
            shown(&binary)
        );
        for path in [&binary, &file, &config.inbox, &config.outbox] {
            let is_text = path.to_str().is_some_and(|text| !text.contains(char::is_control));
            ensure!(
                is_text,
                "a unit file cannot name {}: its paths must be printable UTF-8",
                shown(path)
            );
        }
        let account = (!self.user).then_some(self.account);
        terminal::print(Unit { binary, file, folders: [config.inbox, config.outbox], account })?;
        Ok(Exit::Success)
    }
}

fn account(name: &str) -> Result<String, &'static str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
    let is_valid = !matches!(name, "" | "root" | "0") && name.bytes().all(is_plain);
    is_valid.then(|| name.to_owned()).ok_or("give the name of an account other than root")
}

struct Unit {
    binary: PathBuf,
    file: PathBuf,
    folders: [PathBuf; 2],
    /// `None` for a user unit.
    account: Option<String>,
}

impl fmt::Display for Unit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "[Unit]\nDescription=dropsolve, a drop folder that solves puzzles")?;
        if self.account.is_some() {
            writeln!(out, "After=local-fs.target remote-fs.target")?;
        }
        writeln!(out, "\n[Service]\nType=notify")?;
        // The colon keeps systemd from expanding `$` in the paths.
        writeln!(
            out,
            "ExecStart={} run --config {}",
            Quoted(":", &self.binary),
            Quoted("", &self.file)
        )?;
        writeln!(
            out,
            "ExecReload=kill -HUP $MAINPID\nRestart=on-failure\nRestartSec=2\nWatchdogSec=30"
        )?;
        match &self.account {
            Some(account) => {
                self.sandbox(account, out)?;
                writeln!(out, "\n[Install]\nWantedBy=multi-user.target")
            }
            None => writeln!(out, "NoNewPrivileges=yes\n\n[Install]\nWantedBy=default.target"),
        }
    }
}

impl Unit {
    fn sandbox(&self, account: &str, out: &mut fmt::Formatter) -> fmt::Result {
        let needed = || self.folders.iter().chain([&self.binary, &self.file]);
        let uses = |folders: &[&str]| {
            needed().any(|path| folders.iter().any(|folder| path.starts_with(folder)))
        };
        writeln!(out, "User={account}")?;
        // A mount of the folder itself would pin it when it is replaced, so its parent is opened.
        let writable = self.folders.iter().map(|folder| {
            folder
                .parent()
                .filter(|parent| !SHARED_PARENTS.iter().any(|shared| parent == shared))
                .unwrap_or(folder)
        });
        for folder in writable.collect::<BTreeSet<_>>() {
            writeln!(out, "ReadWritePaths={}", Quoted("", folder))?;
        }
        let hidden: Vec<_> =
            PRIVATE.iter().filter(|path| !uses(&[path])).map(|path| format!("-{path}")).collect();
        writeln!(out, "InaccessiblePaths={}", hidden.join(" "))?;
        writeln!(
            out,
            "ProtectHome={}",
            if uses(&["/home", "/root", "/run/user"]) { "read-only" } else { "yes" }
        )?;
        writeln!(out, "PrivateTmp={}", if uses(&["/tmp", "/var/tmp"]) { "no" } else { "yes" })?;
        out.write_str(SANDBOX)
    }
}

/// A prefix and a path as one word of a unit file.
struct Quoted<'a>(&'a str, &'a Path);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "\"{}", self.0)?;
        for character in self.1.to_string_lossy().chars() {
            match character {
                '%' => out.write_str("%%")?,
                '"' | '\\' => write!(out, "\\{character}")?,
                _ => out.write_char(character)?,
            }
        }
        out.write_char('"')
    }
}

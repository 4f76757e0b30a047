//! `dropsolve init`

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;

use super::exit::Exit;
use super::terminal;
use crate::config::{self, Config, Source};
use crate::text::shown;

/// Write a commented config.toml and make both folders; nothing is overwritten
#[derive(Args)]
#[command(after_help = "\
Examples:
  dropsolve init
  dropsolve init /srv/puzzles && dropsolve start --config /srv/puzzles/config.toml")]
pub struct Init {
    /// Where to put them [default: the current folder]
    #[arg(value_name = "DIR", conflicts_with = "config")]
    folder: Option<PathBuf>,
}

impl Init {
    pub fn run(self, config: Option<PathBuf>) -> anyhow::Result<Exit> {
        let file =
            config.unwrap_or_else(|| self.folder.unwrap_or_default().join(config::FILE_NAME));
        create(&std::path::absolute(&file)?, |file| {
            fs::create_dir_all(file.parent().unwrap_or(file))?;
            File::create_new(file)?.write_all(config::TEMPLATE.as_bytes())
        })?;
        let Config { inbox, outbox, .. } =
            Source { file: Some(file), ..Source::default() }.load()?;
        [inbox, outbox]
            .iter()
            .try_for_each(|folder| create(folder, |folder| fs::create_dir_all(folder)))?;
        Ok(Exit::Success)
    }
}

fn create(path: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> anyhow::Result<()> {
    let exists = path.symlink_metadata().is_ok();
    if !exists {
        make(path).with_context(|| format!("cannot create {}", shown(path)))?;
    }
    Ok(terminal::print_verdict(format_args!(
        "{:7} {}\n",
        if exists { "kept" } else { "created" },
        shown(path)
    ))?)
}

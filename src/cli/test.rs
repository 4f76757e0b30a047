//! `dropsolve test`

use std::path::PathBuf;

use clap::Args;

use super::Exit;

/// Find the smallest input on which a program fails
#[derive(Args)]
pub struct Test {}

impl Test {
    pub fn run(self, _config: Option<PathBuf>) -> anyhow::Result<Exit> {
        anyhow::bail!("this command is not built yet")
    }
}

//! `dropsolve test`

use crate::rig::Rig;

pub fn rate(_rig: &Rig) -> anyhow::Result<()> {
    anyhow::bail!("this section is not built yet")
}

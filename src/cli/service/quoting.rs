//! Paths as words of a unit file.

use std::path::Path;

use anyhow::bail;

use crate::text::shown;

/// The path as one word of a unit file.
pub fn quoted(path: &Path) -> anyhow::Result<String> {
    Ok(format!("\"{}\"", escaped(path)?))
}

/// The path as the first word of a command. The colon keeps systemd from expanding `$` in the rest.
pub fn program(path: &Path) -> anyhow::Result<String> {
    Ok(format!("\":{}\"", escaped(path)?))
}

fn escaped(path: &Path) -> anyhow::Result<String> {
    match path.to_str() {
        Some(text) if !text.contains(char::is_control) => {
            Ok(text.replace('\\', r"\\").replace('"', r#"\""#).replace('%', "%%"))
        }
        _ => bail!("a unit file cannot name {}: its paths must be printable UTF-8", shown(path)),
    }
}

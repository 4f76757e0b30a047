//! Which names in the inbox are inputs.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::dir::split;
use super::names::Kind;
use crate::config::Config;

/// A name, or the start or the end of one, in any letter case.
enum Pattern {
    Is(&'static str),
    Starts(&'static str),
    Ends(&'static str),
    /// An ending that a program adds to a file's name while it fetches that file.
    Download(&'static str),
}

use Pattern::{Download, Ends, Is, Starts};

/// Other programs' files and folders.
const NOT_INPUTS: &[Pattern] = &[
    Starts("."),                     // hidden; rsync, Syncthing, vim
    Starts("~"),                     // Microsoft Office
    Ends("~"),                       // Emacs, vim
    Ends(".tmp"),                    // many
    Download(".part"),               // Firefox, yt-dlp
    Download(".partial"),            // rclone, Internet Explorer
    Download(".filepart"),           // WinSCP
    Download(".crdownload"),         // Chrome, Edge
    Download(".download"),           // Safari
    Download(".opdownload"),         // Opera
    Download(".!qB"),                // qBittorrent
    Download(".aria2"),              // aria2
    Download(".writing"),            // upload scripts and file transfer servers
    Ends(":Zone.Identifier"),        // Windows, through WSL or Samba
    Ends("\u{f03a}Zone.Identifier"), // the same, with the colon that Windows can store
    Ends("___jb_old___"),            // JetBrains editors
    Ends("___jb_tmp___"),            // JetBrains editors
    Starts("qt_temp."),              // Qt programs
    Starts("_UNPACK_"),              // SABnzbd
    Is("Thumbs.db"),                 // Windows
    Is("desktop.ini"),               // Windows
    Is("$RECYCLE.BIN"),              // Windows
    Is("System Volume Information"), // Windows
    Is("__MACOSX"),                  // zip files from macOS
    Is("lost+found"),                // fsck
    Is("@eaDir"),                    // Synology
    Is("#recycle"),                  // Synology
    Is("#snapshot"),                 // Synology
    Is("@Recycle"),                  // QNAP
    Is("@Recently-Snapshot"),        // QNAP
    Ends(".out"),                    // answers that travel with their tests
    Ends(".ans"),
    Ends(".a"),
];

/// What a path in the inbox is to the daemon.
#[derive(Debug, PartialEq, Eq)]
pub enum Role<'a> {
    Input,
    /// It says that this input is complete.
    Marker(&'a Path),
    Ignored,
}

pub fn role<'a>(path: &'a Path, config: &Config) -> Role<'a> {
    match marked_input(path, config) {
        Some(input) if !is_ignored(input, config) => Role::Marker(input),
        None if !is_ignored(path, config) => Role::Input,
        _ => Role::Ignored,
    }
}

/// The input that a path is the marker of, if it is named like one.
pub fn marked_input<'a>(path: &'a Path, config: &Config) -> Option<&'a Path> {
    let input =
        path.as_os_str().as_bytes().strip_suffix(config.watch.marker.as_ref()?.as_bytes())?;
    (!input.ends_with(b"/")).then(|| Path::new(OsStr::from_bytes(input)))
}

/// Whether a path, or a folder above it, is to be left alone.
pub fn is_ignored(path: &Path, config: &Config) -> bool {
    let mut levels = path.ancestors().filter(|level| !level.as_os_str().is_empty());
    path.as_os_str().is_empty() || levels.any(|level| is_itself_ignored(level, config))
}

/// Whether a path is to be left alone, in a folder that is not.
pub fn is_itself_ignored(path: &Path, config: &Config) -> bool {
    let name = split(path).1.as_bytes();
    let is_emacs_autosave = matches!(name, [b'#', .., b'#']);
    is_emacs_autosave
        || NOT_INPUTS.iter().any(|pattern| pattern.matches(name))
        || Kind::is_result_name(name, config)
        || config.watch.ignore.matches(path)
}

/// The names that `input` has while it is being fetched.
pub fn download_names(input: &OsStr) -> impl Iterator<Item = OsString> {
    NOT_INPUTS.iter().filter_map(move |pattern| match pattern {
        Download(ending) => Some([input, ending.as_ref()].into_iter().collect()),
        _ => None,
    })
}

impl Pattern {
    fn matches(&self, name: &[u8]) -> bool {
        let (part, text) = match *self {
            Is(text) => (name, text),
            Starts(text) => (&name[..text.len().min(name.len())], text),
            Ends(text) | Download(text) => (&name[name.len().saturating_sub(text.len())..], text),
        };
        part.eq_ignore_ascii_case(text.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roles_follow_the_settings() {
        let text = "[watch]\nmarker = '.ready'\nignore = ['*.md', 'drafts/', 'old/1*']\n\
                    [results]\nextension = 'res'\nreports = ['json']";
        let config: Config = toml::from_str(text).unwrap();
        let role_of = |path: &'static str| role(Path::new(path), &config);
        for input in ["a.in", "a", "#1", "a.html", "out", "old/2.in"] {
            assert_eq!(role_of(input), Role::Input, "{input}");
        }
        let ignored = [
            ".a",
            "a~",
            "~a",
            "#a#",
            "a.TMP",
            "THUMBS.DB",
            "__MACOSX/a.in",
            "a.res",
            "a.json",
            "a.out",
            "x/A.MD",
            "x/drafts/a.in",
            "old/1.in",
            ".ready",
            "x/.ready",
            "a.out.ready",
        ];
        for path in ignored {
            assert_eq!(role_of(path), Role::Ignored, "{path}");
        }
        assert_eq!(role_of("x/a.in.ready"), Role::Marker(Path::new("x/a.in")));
    }
}

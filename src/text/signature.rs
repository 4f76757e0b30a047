//! Recognises a file that is not plain text by its first bytes.

use infer::MatcherType;

/// Enough to reach the names in a zip archive that mark it as an office file.
const SIGNATURE: usize = 8 << 10;

/// What a file is instead of plain text.
pub struct OtherFormat {
    /// With its article: "a PDF document".
    pub name: String,
    /// How to get the text out of it.
    pub remedy: &'static str,
}

pub fn other_format(top: &[u8]) -> Option<OtherFormat> {
    let top = &top[..top.len().min(SIGNATURE)];
    let kind = infer::get(top)?;
    let extension = kind.extension();
    let of_kind = |noun: &str| format!("{noun} (.{extension})");
    let (name, remedy) = match (extension, kind.matcher_type()) {
        // Markdown may start with a comment too.
        ("html", _) if top.trim_ascii_start().starts_with(b"<!--") => return None,
        ("html", _) => (
            "an HTML page".into(),
            "open it in a browser, and paste its text into a plain text file",
        ),
        ("pdf", _) => {
            ("a PDF document".into(), "open it, and paste its text into a plain text file")
        }
        ("rtf", _) => ("an RTF document".into(), "save it as plain text"),
        ("xml", _) => ("an XML document".into(), "save the cases as plain text"),
        // Some signatures are only two letters, with which a title could start.
        (_, MatcherType::Text) => return None,
        _ if !top.contains(&0) && str::from_utf8(top).is_ok() => return None,
        ("gz", _) => ("a gzip file".into(), "unpack it, and send what it holds"),
        ("zip", _) => ("a zip archive".into(), "unpack it, and send the files in it"),
        (_, MatcherType::Doc | MatcherType::Book) => {
            (of_kind("an office document"), "save it as plain text or CSV")
        }
        (_, MatcherType::Archive) => (of_kind("an archive"), "unpack it, and send the files in it"),
        (_, MatcherType::Image) => (of_kind("an image"), "type the cases into a plain text file"),
        _ => (of_kind("a binary file"), "send the cases as plain text"),
    };
    Some(OtherFormat { name, remedy })
}

//! The same rows of bowls in other accepted forms.

/// Spells the row with this index again.
pub type Respell = fn(usize, &str) -> String;

/// Each form, with its least speed beside `contest.c` on the plain form.
pub const FORMS: [(&str, f64, Respell); 6] = [
    ("CRLF", 15.0, |_, row| format!("{row}\r\n")),
    ("no spaces", 15.0, |_, row| row.replace(' ', "") + "\n"),
    ("commas", 15.0, |_, row| row.replace(' ', ",") + "\r\n"),
    ("quotes and commas", 4.5, |_, row| format!("\"{}\"\r\n", row.replace(' ', "\",\""))),
    ("a comment on each", 4.5, |index, row| format!("{row} # row {index}\n")),
    ("ragged spacing", 4.5, ragged),
];

fn ragged(_: usize, row: &str) -> String {
    // The row's own bowls are the source of randomness.
    let is_set = |bowl: usize| row.as_bytes()[bowl * 2] == b'1';
    let indent = if is_set(0) { "\t" } else { "" };
    let end = if is_set(1) { " \r\n" } else { "\n" };
    format!("{indent}{}{end}", row.replacen("1 1", "1  1", 2))
}

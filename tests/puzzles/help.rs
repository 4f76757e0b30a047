//! Each help line, checked by doing what it says.

use dropsolve::Puzzle;

use crate::*;

/// Sees that `file` is refused with a help line that has `advice` in it.
#[track_caller]
fn assert_advised(file: impl AsRef<[u8]>, width: Width, advice: &str) {
    let help = solve_with(file.as_ref(), &with_width(width)).unwrap_err().help;
    assert!(help.contains(advice), "{help}");
}

#[test]
fn the_advised_width_reads_the_file() {
    let short = &ROW[2..];
    let files = [
        (short.to_owned(), "--width to 19", Width::Exactly(19), 1),
        (short.repeat(3), "--width to 19", Width::Exactly(19), 3),
        (format!("2\n{short}{short}"), "--width to 19", Width::Exactly(19), 2),
        (format!("1\n{short}"), "--width to 19", Width::Exactly(19), 1),
        (ROW[20..].repeat(2), "--width to 10", Width::Exactly(10), 2),
        (format!("{ROW}{short}"), "--width to \"any\"", Width::Any, 2),
    ];
    for (file, advice, width, rows) in files {
        assert_advised(&file, Width::default(), advice);
        assert_eq!(solve_with(file.as_bytes(), &with_width(width)).unwrap().len(), rows, "{file}");
    }
}

#[test]
fn the_advised_edit_mends_the_file() {
    let digits = BOARD.replace('b', "1").replace('w', "0");
    let files = [
        (digits.clone(), "write it in b and w", BOARD.to_owned()),
        (digits.replace('\n', ""), "write it in b and w", BOARD.replace('\n', "")),
        (format!("1\n{digits}"), "write it in b and w", format!("1\n{BOARD}")),
        (digits.repeat(5), "write it in b and w", BOARD.repeat(5)),
        ("1 1 1 0\n".into(), "on three lines", "1\n1\n1 0\n".into()),
        (format!("Row: {ROW}"), "remove the text", ROW.into()),
        (format!("{ROW}more\n{ROW}"), "with #", format!("{ROW}#more\n{ROW}")),
        (format!("-----\n{ROW}"), "with #", format!("#-----\n{ROW}")),
        (format!("{ROW}{ROW}3\n"), "under every row", format!("{ROW}3\n{ROW}3\n")),
        (format!("{ROW}3\n{ROW}"), "under every row", format!("{ROW}3\n{ROW}3\n")),
        (format!("{BOARD}{BOARD}4\n"), "under every board", format!("{BOARD}4\n{BOARD}4\n")),
        (format!("{ROW}1"), "end its line", format!("{ROW}1\n")),
        (format!("3\n{ROW}"), "correct the count", format!("1\n{ROW}")),
    ];
    for (file, advice, mended) in files {
        assert_advised(file, Width::default(), advice);
        assert!(solve(&mended).is_ok(), "{mended}");
    }
}

#[test]
fn a_row_that_could_be_a_count_can_be_made_plain() {
    let rows = "11\n".repeat(10);
    for width in [Width::Any, Width::Exactly(2)] {
        assert_advised(format!("10\n{rows}"), width, "put spaces between its bowls");
        let solved = solve_with(format!("1 0\n{rows}").as_bytes(), &with_width(width));
        assert_eq!(solved.map(|answers| answers.len()), Ok(11));
    }
}

#[test]
fn naming_the_puzzle_settles_a_one_node_tree() {
    assert_advised("1 1 1 0", Width::default(), "--puzzle stone");
    let stone = Options { puzzle: Some(Puzzle::Stone), ..Options::default() };
    assert_eq!(solve_with(&b"1 1 1 0"[..], &stone), Ok(vec![Some(1)]));
}

#[test]
fn a_page_in_another_encoding_works_once_saved_as_utf8() {
    let gbk = [
        ("样例输入", &b"\xd1\xf9\xc0\xfd\xca\xe4\xc8\xeb"[..]),
        ("样例输出", b"\xd1\xf9\xc0\xfd\xca\xe4\xb3\xf6"),
        ("提示", b"\xcc\xe1\xca\xbe"),
    ];
    let pages = [
        vec!["样例输入", ROW, "样例输出", "3"],
        vec!["提示", "1000", "样例输入", ROW, "样例输出", "3"],
        vec!["Sample Input", ROW, "Sample Output", "3", "提示", ROW],
    ];
    for page in pages {
        let in_gbk = |line: &&'static str| {
            gbk.iter().find(|(text, _)| text == line).map_or(line.as_bytes(), |(_, bytes)| bytes)
        };
        let encoded = page.iter().map(in_gbk).collect::<Vec<_>>().join(&b'\n');
        assert_advised(encoded, Width::default(), "as UTF-8");
        assert_eq!(solve(page.join("\n")), Ok(vec![Some(3)]));
    }
}

//! `check`

use crate::harness::*;

fn home_with(files: &[(&str, &str)]) -> Home {
    let home = Home::empty();
    files.iter().for_each(|(path, content)| home.write(path, content));
    home
}

#[test]
fn pairs_inputs_with_every_answer_file_and_passes_over_the_rest() {
    let home = home_with(&[
        ("p/data/1.in", STONE),
        ("p/data/1.ans", "\u{feff}3\r\n4\r\n\r\n"),
        ("p/data/1.out", "3 4"),
        ("p/tests/01", ROW),
        ("p/tests/01.a", "3\n"),
        ("p/tests/02", ROW),
        ("p/b.txt", ROW),
        ("p/b.txt.out", "3\n"),
        ("p/problem.xml", "<problem/>"),
        ("p/Makefile", "all:"),
        ("p/.git/1.in", BAD),
    ]);
    assert_eq!(home.run("check p").brief(), (0, "4 inputs: 3 right, 1 with no answer file\n"));
    assert_eq!(home.run("check p/data/* p/data").brief(), (0, "1 input: 1 right\n"));
    assert_eq!(home.shell("cd p/data && \"$0\" check 1.in"), "1 input: 1 right\n");
}

#[test]
fn names_the_first_case_that_differs() {
    let rows = ROW.repeat(5000);
    let late = "3\n".repeat(4000) + &"33\n".repeat(1000);
    let home = home_with(&[
        ("1.in", STONE),
        ("1.ans", "3\n4\n"),
        ("1.out", "3\n5\n"),
        ("2.in", STONE),
        ("2.ans", "3\n"),
        ("3.in", STONE),
        ("3.ans", "3\n4\n4\n"),
        ("4.in", &rows),
        ("4.ans", &late),
    ]);
    let expected = "\
differs: ./1.out: case 2: the file says 5, but the answer is 4
differs: ./2.ans: case 2: the file has ended, but the answer is 4
differs: ./3.ans: case 3: the file says 4, but the input has no such case
differs: ./4.ans: case 4001: the file says 33, but the answer is 3
4 inputs: 0 right, 4 wrong
";
    assert_eq!(home.run("check .").brief(), (1, expected));
}

#[test]
fn fails_if_it_compared_nothing_or_an_input_is_refused() {
    let home = home_with(&[("lonely/1.in", ROW), ("bad/1.in", BAD), ("bad/1.ans", "4\n")]);
    let output = home.run("check lonely");
    assert!(output.code == 2 && output.stderr.contains("nothing was compared"));
    assert_eq!((home.run("check bad").code, home.run("check missing").code), (1, 2));
}

#[test]
fn write_creates_missing_answers_and_overwrites_none() {
    let home =
        home_with(&[("1.in", STONE), ("02", ROW), ("3.in", ROW), ("3.out", "9\n"), ("4.in", BAD)]);
    assert_eq!(home.run("check --write .").code, 1);
    assert_eq!(["1.ans", "02.a", "3.out"].map(|name| home.read(name)), ["3\n4\n", "3\n", "9\n"]);
    assert!(!home.exists("3.ans") && !home.exists("4.ans"));
}

#[test]
fn strict_holds_inputs_to_the_judges_promises() {
    let home = Home::empty();
    assert_eq!(
        home.run(&format!("check --strict '{PROJECT}/samples'")).brief(),
        (0, "3 inputs: 3 right\n")
    );
    let cases = [
        (ROW.replace('\n', "\r\n"), "LF at the end"),
        (ROW.trim().into(), "LF at the end"),
        (format!("{ROW}\n"), "no blank lines"),
        (format!("\u{feff}{ROW}"), "no BOM"),
        (ROW.replace('\n', " \n"), "single spaces"),
        (ROW.replace(' ', ""), "with spaces between"),
        (ROW.repeat(2), "one row"),
        (ROW_0.replacen('0', "1", 1), "a solvable row"),
        ("BWWB\nBBWB\nBWWB\nBWWW\n".into(), "small letters"),
        ("bwwb\n".repeat(8), "one board"),
        (format!("11\n{}", "1\n1 0\n".repeat(11)), "at most 10 trees"),
        (star(199), "fewer than 200 nodes"),
        ("1\n2\n2 0\n1 1 2\n".into(), "label order"),
        ("1\n2\n1 1 02\n2 0\n".into(), "leading zeros"),
        ("1\n2\n1 1 2 2 0\n".into(), "a line of its own"),
    ];
    for (content, rule) in cases {
        home.write("1.in", &content);
        assert_eq!(home.run("solve 1.in").code, 0);
        let output = home.run("check --strict 1.in");
        assert!(output.code == 1 && output.stdout.contains(rule), "{content}");
    }
}

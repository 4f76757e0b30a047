//! `check`

use crate::harness::*;

pub fn home_with(files: &[(&str, &str)]) -> Home {
    let home = Home::empty();
    files.iter().for_each(|(path, content)| home.write(path, content));
    home
}

#[test]
fn compares_as_a_judge_does() {
    let home = home_with(&[("1.in", STONE)]);
    let utf16 = "\u{feff}3\r\n4\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for right in [&b"3 4"[..], b"\xef\xbb\xbf3\r\n4\r\n\r\n", b"\n\t3\r4 \x0b", &utf16] {
        home.write("1.out", right);
        assert_eq!(home.run("check 1.in").code, 0, "{right:?}");
    }
    for wrong in
        ["# debug\n3\n4\n", "3\n\"4\",\n", "3,4", "03\n4\n", "3\n4.0", "34", "3\u{a0}4", ""]
    {
        home.write("1.out", wrong);
        assert_eq!(home.run("check 1.in").code, 1, "{wrong:?}");
    }
}

#[test]
fn compares_outputs_that_are_named_or_piped() {
    let home = home_with(&[
        ("1.in", STONE),
        ("1.ans", "3\n4\n"),
        ("2.in", ROW),
        ("alice.out", "3\n5\n"),
        ("alice.txt", "3\n4\n"),
        ("bob/1.out", "3\n4\n"),
        ("bob/2.out", "3\n"),
    ]);
    let wrong = "differs: alice.out: case 2: the file says 5, but the answer is 4\n";
    assert_eq!(
        home.run("check 1.in alice.out").brief(),
        (1, &*format!("{wrong}1 input: 0 right, 1 wrong\n"))
    );
    assert_eq!(home.run("check 1.in alice.txt").brief(), (0, "1 input: 1 right\n"));
    assert_eq!(home.run("check 1.in 2.in bob/*").brief(), (0, "2 inputs: 2 right\n"));
    assert_eq!(home.run("check 2.in - < bob/2.out").code, 0);
    assert_eq!(home.try_shell("echo 4 | \"$0\" check 2.in -").code, 1);
    assert_eq!(home.run("check - bob/2.out < 2.in").code, 0);
    for unused in ["1.in 2.in alice.out", "1.ans", "1.in bob", "--inputs-only 1.in alice.out"] {
        assert_eq!(home.run(&format!("check {unused}")).brief(), (2, ""), "{unused}");
    }
}

#[test]
fn grades_a_folder_of_outputs_where_a_missing_one_fails() {
    let home = home_with(&[
        ("t/sample/1.in", ROW),
        ("t/sample/1.ans", "9\n"),
        ("t/secret/1.in", ROW),
        ("t/secret/input2.txt", ROW_1),
        ("alice/sample/1.out", "3\n"),
        ("alice/secret/1.txt", "3\n"),
        ("alice/output2.txt", "1\n"),
        ("bob/1.out", "3\n"),
        ("bob/secret/2.out", "2\n"),
    ]);
    assert_eq!(home.run("check t --outputs alice").brief(), (0, "3 inputs: 3 right\n"));
    assert_eq!(home.run("check . --outputs alice").brief(), (0, "3 inputs: 3 right\n"));
    let expected = "\
no output: t/sample/1.in
no output: t/secret/1.in
differs: bob/secret/2.out: case 1: the file says 2, but the answer is 1
no input: bob/1.out
3 inputs: 0 right, 1 wrong, 2 with no output; 1 output with no input
";
    assert_eq!(home.run("check t --outputs bob").brief(), (1, expected));
    assert_eq!(home.run("check t --outputs carol").brief(), (2, ""));
}

#[test]
fn never_grades_the_answers_of_the_set_as_outputs() {
    let set = |folder| [(format!("{folder}/1.in"), ROW), (format!("{folder}/1.ans"), "3\n")];
    let home = Home::empty();
    ["t", "copy"].into_iter().flat_map(set).for_each(|(path, text)| home.write(&path, text));
    for outputs in ["t", ".", "copy"] {
        let output = home.run(&format!("check t --outputs {outputs}"));
        assert!(output.code == 1 && output.stdout.contains("no output: t/1.in"), "{outputs}");
    }
    home.write("copy/1.out", "3\n");
    assert_eq!(home.run("check t --outputs copy").brief(), (0, "1 input: 1 right\n"));
    home.write("copy/1.stdout", "9\n");
    assert!(home.run("check t --outputs copy").stdout.starts_with("no input: copy/1.stdout"));
    assert_eq!(home.run("check t/1.in --outputs copy").code, 0);
    home.write("own/1.ans", "3\n");
    assert_eq!(home.run("check t --outputs own").code, 0);
}

#[test]
fn an_output_that_echoes_its_input_is_wrong() {
    let home = home_with(&[("1.in", ROW), ("1.ans", "3\n"), ("mine.txt", &format!("{ROW}3\n"))]);
    let output = home.run("check 1.in mine.txt");
    assert!(output.code == 1 && output.stdout.starts_with("differs: mine.txt"));
}

#[test]
fn compares_the_answers_that_a_file_states() {
    let home = home_with(&[("t/blog.txt", &format!("{ROW}3\n{ROW_1}1\n"))]);
    assert_eq!(home.run("check t").brief(), (0, "1 input: 1 right\n"));
    home.write("t/blog.txt", format!("{ROW}3\n{ROW_1}2\n"));
    home.write("t/blog.ans", "3\n1\n");
    let wrong = "differs: t/blog.txt: case 2: the file says 2, but the answer is 1\n";
    assert_eq!(home.run("check t").brief(), (1, &*format!("{wrong}1 input: 0 right, 1 wrong\n")));
    assert_eq!(home.run("check --inputs-only t").code, 0);
}

#[test]
fn validates_inputs_alone_and_as_a_kattis_validator() {
    let home =
        home_with(&[("t/1.in", ROW), ("t/1.ans", "9\n"), ("t/2.in", STONE), ("loose", ROW.trim())]);
    assert_eq!(home.run("check --inputs-only t").brief(), (0, "2 inputs: 2 valid\n"));
    let validator = "\"$0\" check --inputs-only --strict --puzzle bowls - && exit 42 || exit 43";
    let status = |input: &str| home.try_shell(&format!("cat {input} | {validator}")).code;
    assert_eq!(["t/1.in", "t/2.in", "loose"].map(status), [42, 43, 43]);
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
    let home = home_with(&[
        ("b.txt", ROW),
        ("1.in", STONE),
        ("02", ROW),
        ("3.in", ROW),
        ("3.out", "9\n"),
        ("4.in", BAD),
    ]);
    assert_eq!(home.run("check --write .").code, 1);
    assert_eq!(["1.ans", "02.a", "3.out"].map(|name| home.read(name)), ["3\n4\n", "3\n", "9\n"]);
    assert_eq!(home.run("check 1.in 02 b.txt").brief(), (0, "3 inputs: 3 right\n"));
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

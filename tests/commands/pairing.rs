//! `check`: which files it takes for inputs, and for their answers.

use crate::check::home_with;
use crate::harness::*;

#[test]
fn pairs_the_layouts_that_people_use() {
    let layouts = [
        ("1.in", "1.ans"),
        ("a.in", "a.out"),
        ("ok.in", "ok.sol"),
        ("1.in", "1.ok"),
        ("1.in", "1.exp"),
        ("1.in", "1.in.out"),
        ("01", "01.a"),
        ("flip.01", "flip.01a"),
        ("b.txt", "b.txt.out"),
        ("1.dat", "1.ans"),
        ("BOWLS.INP", "BOWLS.OUT"),
        ("Bowls.inp", "bowls.out"),
        ("bowls.in.3", "bowls.out.3"),
        ("bowls.in3", "bowls.out3"),
        ("1.in.txt", "1.out.txt"),
        ("input.txt", "output.txt"),
        ("input2.txt", "output2.txt"),
        ("case_2_input.txt", "case_2_expected_output.txt"),
        ("input/input00.txt", "output/output00.txt"),
        ("input/large/1.txt", "output/large/1.txt"),
        ("in/1", "out/1"),
        ("in/1.in", "out/1.out"),
        ("1.in", "expected/1.txt"),
        ("out/tests/01", "out/tests/01.a"),
    ];
    for (input, answers) in layouts {
        let home = home_with(&[(input, ROW), (answers, "3\n")]);
        assert_eq!(home.run("check .").brief(), (0, "1 input: 1 right\n"), "{input}");
        home.write(answers, "4\n");
        let output = home.run("check .");
        assert!(
            output.code == 1 && output.stdout.starts_with(&format!("differs: ./{answers}:")),
            "{input}"
        );
    }
}

#[test]
fn a_path_finds_its_answers_and_counts_once() {
    let home = home_with(&[
        ("p/1.in", ROW),
        ("p/1.ans", "3"),
        ("p/1.out", "3"),
        ("in/2", ROW),
        ("out/2", "3"),
    ]);
    for paths in ["p/1.in", "p/*", "p ./p/1.in p/", "in", "in/2", "in/ out/"] {
        assert_eq!(
            home.run(&format!("check {paths}")).brief(),
            (0, "1 input: 1 right\n"),
            "{paths}"
        );
    }
    assert_eq!(home.shell("cd p && \"$0\" check 1.in"), "1 input: 1 right\n");
}

#[test]
fn passes_over_what_is_no_test() {
    let page = format!("The Water Bowls\n\nSample Input\n{ROW}\nSample Output\n3\n");
    let home = home_with(&[
        ("data/bowls.in", ROW),
        ("data/bowls.ans", "3\n"),
        ("data/bowls.ans~", "4\n"),
        ("data/bowls", "\x7fELF"),
        ("data/bowls.txt", "A row from the statement."),
        ("data/invalid_input/1.in", BAD),
        ("poj3185.txt", &page),
        ("README.md", &format!("Try this row:\n{ROW}")),
        ("problem.xml", "<problem/>"),
        ("input.tex", "One line of 20 integers."),
        ("output.tex", "One integer."),
        ("input_validators/validate.py", "exit(42)"),
        ("sol.c", include_str!("../programs/bowls.c")),
        ("a.out", "\x7fELF"),
        ("Makefile", "all:"),
        (".git/1.in", BAD),
    ]);
    assert_eq!(home.run("check .").brief(), (0, "1 input: 1 right\n"));
    assert_eq!(home.run("check data input_validators").brief(), (2, ""));
}

#[test]
fn names_and_fails_whatever_has_no_partner() {
    let lonely = [
        ("2.in", ROW, "no answer file: ./2.in"),
        ("more-rows.csv", ROW, "no answer file: ./more-rows.csv"),
        ("problem2.txt", ROW, "no answer file: ./problem2.txt"),
        ("1.ok.in", ROW, "no answer file: ./1.ok.in"),
        ("input2.txt", BAD, "--> ./input2.txt"),
        ("typo.txt", &format!("{ROW}0 1\n"), "--> ./typo.txt:2"),
        ("two.txt", "bbbb\nbbbb\nbbbb\nbbb\n", "--> ./two.txt:4"),
        ("2.ans", "3\n", "no input: ./2.ans"),
        ("output/2.txt", "Impossible\n", "no input: ./output/2.txt"),
    ];
    for (name, content, message) in lonely {
        let output = home_with(&[("1.in", ROW), ("1.ans", "3\n"), (name, content)]).run("check .");
        assert!(output.code == 1 && output.stdout.contains(message), "{}", output.stdout);
    }
}

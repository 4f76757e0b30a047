//! Problem pages as people paste them.

use std::fs;

use dropsolve::Puzzle;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::spelling::{Content, content};
use crate::*;

const TREES: &str = "2\n3\n1 2 2 3\n2 0\n3 0\n1\n1 0\n";

/// The layouts in `tests/inputs/pages`. Each has one sample, `{input}`, and its `{output}`.
/// `{talk}` is a case that the page only talks about, and `{numbers}` numbers the sample's lines.
fn layouts() -> Vec<String> {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/inputs/pages")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    assert!(paths.len() > 10);
    paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

fn filled(layout: &str, input: &str, answers: &[Option<u32>], talk: &str) -> String {
    let spelt = |answer: &Option<u32>| answer.map_or("Impossible".into(), |n| n.to_string());
    let output = answers.iter().map(spelt).collect::<Vec<_>>().join("\n");
    let numbers: Vec<_> = (1..=input.lines().count()).map(|line| line.to_string()).collect();
    layout
        .replace("{input}", input.trim_end())
        .replace("{output}", &output)
        .replace("{talk}", talk.trim_end())
        .replace("{numbers}", &numbers.join("\n"))
}

#[test]
fn every_layout_gives_the_answers_of_its_sample() {
    for layout in layouts() {
        for input in [ROW, BOARD, TREES, &format!("2\n{ROW}{ROW}"), &BOARD.repeat(2)] {
            let answers = solve(input).unwrap();
            let page = filled(&layout, input, &answers, input);
            for text in [page.clone(), page.replace('\n', "\r\n"), page.replace('\n', "\n\n")] {
                assert_eq!(solve(&text).as_ref(), Ok(&answers), "{text}");
            }
        }
    }
}

#[test]
fn the_notes_give_the_lines_that_were_read_and_those_that_were_not() {
    let page = format!("Take:\n{BOARD}Sample Input\n{BOARD}Sample Output\n4\nHint\n\n{BOARD}");
    let notes = [
        "this is a problem page: read the cases on lines 7-10",
        "skipped the cases on lines 2-5, 15-18, which the page talks about",
    ];
    assert_eq!(summary_of(&page).notes, notes);
    assert_eq!(summary_of(page.replace('\n', "\r")).notes, notes);
}

#[test]
fn own_cases_below_the_output_keep_their_count() {
    let page = format!("Sample Input\n{TREES}Sample Output\n2\n1\n{TREES}");
    assert_eq!(solve(page), Ok([Some(2), Some(1)].repeat(2)));
    let refusal = solve(format!("Sample Input\n{ROW}Sample Output\n3\n2\n{ROW}")).unwrap_err();
    assert_eq!(refusal.to_string(), "line 5: 2 rows declared, 1 found");
}

#[test]
fn a_refusal_counts_lines_and_cases_from_the_top_of_the_page() {
    let sample = format!("Sample Input\n{ROW}Sample Output\n3\n");
    let refusal = solve(format!("{sample}Sample Input\n{ROW}oops\n{sample}")).unwrap_err();
    assert_eq!((refusal.line(), refusal.case), (Some(7), Some(3)));
}

#[test]
fn only_the_end_of_the_file_cuts_a_sample_short() {
    let is_cut_short = |page: String| solve(page).unwrap_err().cut_short;
    assert!(is_cut_short(format!("Sample Input\n2\n{ROW}")));
    assert!(is_cut_short(format!("Sample Input\n{ROW}Sample Out")));
    assert!(!is_cut_short(format!("Sample Input\n2\n{ROW}Sample Output\n")));
}

#[test]
fn comments_that_look_like_headings_lose_no_case() {
    let files = [
        format!("2\n# input\n{ROW}# input\n{ROW}"),
        format!("Input\n{ROW}# note\n{ROW}"),
        format!("Sample Input\n2\n{ROW}# note\n{ROW}Sample Output\n3\n3\n"),
        format!("Sample Input\n{ROW}# Source\n{ROW}"),
        format!("Sample Input\n{ROW}#solution: 3\n{ROW}Sample Output\n3\n3\n"),
        format!("My tests\n{ROW}# input\n{ROW}# output\n"),
        format!("Sample Input\n{ROW}Sample Output\n3\nHint\nExample 2\n{ROW}Sample Output\n3\n"),
        format!("Sampel Input\n{ROW}Sample Output\n3\nSample Input\n{ROW}"),
    ];
    for file in files {
        assert_eq!(solve(&file), Ok(vec![Some(3); 2]), "{file}");
    }
}

#[test]
fn a_case_that_cannot_be_read_is_refused_and_not_passed_over() {
    let (sample, typo) =
        (format!("Sample Input\n{ROW}Sample Output\n3\n"), ROW.replace("0 1 1 0", "0 x 1 0"));
    let files = [
        (format!("{sample}{};\n{ROW}", typo.trim_end()), 5),
        (format!("{sample}row = [{}]\n{ROW}", typo.trim_end()), 5),
        (format!("Example 1:\nInput: {ROW}Output: 3\n{sample}"), 2),
    ];
    for (file, line) in files {
        assert_eq!(solve(&file).unwrap_err().line(), Some(line), "{file}");
    }
}

#[test]
fn a_page_of_any_size_is_read_to_its_end() {
    let (rows, output) = (ROW.repeat(80_000), "3\n".repeat(80_000));
    let sample = format!("Sample Input\r\n80000\n{rows}Sample Output\n{output}");
    assert_eq!(solve(format!("{sample}Mine\n{rows}{sample}")).unwrap().len(), 240_000);
    assert_eq!(solve(format!("{sample}Mine\n0 {ROW}")).unwrap_err().line(), Some(160_005));
}

/// Words that no file needs, around its data.
const WRAPPINGS: [&str; 9] =
    ["", "My tests\n", "```\n", "测试\n\n", "# mine\n", "Input\n", "Output\n", "-----\n", "7\n"];

/// Ways to mistype the data that cannot make other valid data of it.
fn mistyped(content: &Content, way: usize, at: Index, typo: &str) -> String {
    let mut text = content.plain();
    let codes = [["x", "o"], ["black", "white"], ["True", "False"], ["黑", "白"], ["+", "-"]];
    let [set, clear] = codes[at.index(codes.len())];
    let recoded = |symbol: char| match symbol {
        'b' | '1' => set.to_owned(),
        'w' | '0' => clear.to_owned(),
        _ => symbol.to_string(),
    };
    match way {
        0 => text,
        3.. if content.puzzle == Puzzle::Stone => text,
        1 => {
            let at = at.index(text.len());
            text.replace_range(at..=at, typo);
            text
        }
        2 => {
            text.insert_str(at.index(text.len()), typo);
            text
        }
        // The first case, or all of them, in other symbols.
        _ => {
            let lines = if way == 3 { 4 } else { usize::MAX };
            let end = text.split_inclusive('\n').take(lines).map(str::len).sum();
            text[..end].chars().map(recoded).collect::<String>() + &text[end..]
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3185), failure_persistence: None, max_global_rejects: u32::MAX, ..ProptestConfig::default() })]

    #[test]
    fn whatever_is_wrapped_around_or_mistyped_every_case_is_answered_or_none(
        content in content(),
        layout in select(layouts()),
        wrappings in [select(&WRAPPINGS[..]), select(&WRAPPINGS[..])],
        (way, at, typo) in (0..5_usize, any::<Index>(), "[ac-vx-zAC-VX-Zé测.|-]{1,3}"),
    ) {
        let plain = content.plain();
        // One slip can leave nothing of a lone one-node tree to know it by.
        prop_assume!(plain != "1\n1\n1 0\n");
        let answers = reference::answers(plain.as_bytes(), content.puzzle).unwrap();
        let input = mistyped(&content, way, at, &typo);
        let wrapped = [wrappings[0], &input, wrappings[1]].concat();
        let sample = format!("Sample Input\n{plain}Sample Output\n{{output}}\n");
        let sample = filled(&sample, "", &answers, "");
        let files = [
            (wrapped.clone(), 1),
            (filled(&layout, &input, &answers, &plain), 1),
            (format!("{sample}{wrapped}"), 2),
            (format!("{input}{sample}"), 2),
            (format!("{sample}Sample Input\n{wrapped}"), 2),
        ];
        let has_count = summary_of(&plain).has_count;
        for (file, copies) in files {
            if let Ok(solved) = solve(&file) {
                // A count or size that is mistyped into a word puts cases under prose, as a note says.
                let is_talk = summary_of(&file).notes.iter().any(|note| note.contains("talks"));
                prop_assume!(!(is_talk && file.starts_with(&input) && has_count));
                prop_assert_eq!(solved, answers.repeat(copies), "{}", file);
            }
        }
    }
}

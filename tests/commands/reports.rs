//! `--explain`, `--json` and `--html`.

use serde_json::{Value, json};

use crate::harness::*;

fn objects(output: &Output) -> Vec<Value> {
    output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn explanations() {
    let home = Home::empty();
    home.write("stone", STONE);
    home.write("bowls", format!("{ROW}1{}\n", "0".repeat(19)));
    home.write("flip", "bwwbbbwbbwwbbwww\nbwbwwwwwbbwbbwwb\nbbbbbbbbbbbbbbbb\n");
    home.write("long", format!("111{}111\n", "0".repeat(94)));
    insta::assert_snapshot!(home.shell("\"$0\" solve --explain --width any stone bowls flip long"));
}

#[test]
fn json_has_one_object_a_file() {
    let home = Home::empty();
    home.write("a\"b", format!("{ROW}1{}\n{ROW_0}", "0".repeat(19)));
    home.write("bad", [ROW, "0 1\n"].concat());
    home.write("tree", star(2));
    let output = home.run("solve --json a* bad");
    let [good, bad] = &objects(&output)[..] else { panic!() };
    assert_eq!(
        *good,
        json!({"file": "a\"b", "puzzle": "bowls", "cases": [{"answer": 3}, {"answer": null}, {"answer": 0}]})
    );
    assert_eq!(
        (output.code, &bad["error"]["line"], &bad["error"]["message"]),
        (1, &json!(2), &json!("2 bowls, not 20"))
    );
    assert_eq!(bad.get("cases"), None);

    let planned = objects(&home.run("solve --json --explain a* tree"));
    assert_eq!(
        planned[0]["cases"],
        json!([{"answer": 3, "plan": [4, 9, 11]}, {"answer": null}, {"answer": 0, "plan": []}])
    );
    assert_eq!(planned[1]["cases"], json!([{"answer": 2, "plan": [2, 3, 1]}]));
}

#[test]
fn json_stays_valid_after_a_late_refusal_or_a_missing_file() {
    let home = Home::empty();
    home.write("late", ROW.repeat(20_000) + "x\n");
    let objects = objects(&home.run("solve --json late missing"));
    assert_eq!(objects[0]["error"]["line"], 20_001);
    assert!(objects[1]["error"]["message"].as_str().unwrap().contains("No such file"));
}

#[test]
fn the_page_is_self_contained_and_names_stay_text() {
    let home = Home::empty();
    home.write("<script>alert(1)&.in", STONE);
    home.write("bad.in", [ROW, "<img src=x>\n"].concat());
    let page = home.run("solve --html *.in").stdout;
    assert!(
        !["<script", "<img", "<link", "http:", "https:"].iter().any(|part| page.contains(part))
    );
    assert!(page.contains("&#60;script&#62;alert(1)&#38;.in") && page.contains("Refused"));
    assert_eq!(page.matches("<circle class=\"node\"").count(), 7 + 12);
}

#[test]
fn the_page_says_what_it_leaves_out() {
    let home = Home::empty();
    home.write("rows", ROW.repeat(50_000));
    home.write("tree", star(5000));
    let page = home.run("solve --html rows tree").stdout;
    assert!(
        page.contains("first 200 answers and leaves out 49800")
            && page.contains("draws 0 of the 1 tree")
    );
    assert!(page.len() < 300_000);
}

#[test]
fn a_missing_file_is_on_the_page() {
    let home = Home::empty();
    home.write("a.in", ROW);
    let Output { code, stdout: page, .. } = home.run("solve --html gone.in a.in lost.in");
    assert!(code == 2 && page.contains("<h1>gone.in</h1>") && page.contains("No such file"));
    assert!(page.starts_with("<!doctype") && page.trim_end().ends_with("</html>"));
    assert_eq!(["<section>", "<main>", "</main>"].map(|tag| page.matches(tag).count()), [3, 1, 1]);
}

#[test]
fn one_case_is_picked_in_every_form() {
    let home = Home::empty();
    home.write("rows", ROW.repeat(4999) + ROW_1 + &ROW.repeat(5000));
    let picked = |flags: &str| home.shell(&format!("\"$0\" solve --case 5000 {flags} rows"));
    assert_eq!(picked(""), "1\n");
    assert!(picked("--json").contains(r#""cases":[{"answer":1}]"#));
    assert!(picked("--json --explain").contains(r#""cases":[{"answer":1,"plan":[1]}]"#));
    let explanation = picked("--explain");
    assert!(explanation.starts_with("row 5000: 1 flip\n") && explanation.lines().count() == 3);
    let page = picked("--html");
    assert!(page.contains("row 5000") && page.matches("<article").count() == 1);

    let past_the_end = home.run("solve --case 10001 rows");
    assert!(past_the_end.brief() == (2, "") && past_the_end.stderr.contains("it has 10000 rows"));
    home.write("bad", [ROW, "0 1\n"].concat());
    assert_eq!(home.run("solve --case 1 bad").brief(), (1, ""));
}

#[test]
fn a_picked_case_has_the_plan_that_it_has_among_all() {
    let home = Home::empty();
    let samples = format!("Sample Input\n{}Sample Output\n3\n", ROW.repeat(40));
    home.write("page", samples.clone() + &samples.replace(ROW, ROW_1));
    // Each of these is large enough to be shared out among the cores.
    home.shell(
        "\"$0\" generate bowls --cases 100000 --seed 1 > rows; \"$0\" generate flip --cases 200000 --seed 1 > boards
         \"$0\" generate stone --cases 4000 --nodes 100-199 --seed 1 > trees",
    );
    for file in ["page", "rows", "boards", "trees"] {
        let cases = |flags: &str| {
            let report = objects(&home.run(&format!("solve --json --explain {flags}{file}")));
            report[0]["cases"].as_array().unwrap().clone()
        };
        let all = cases("");
        for index in [0, 1, 39, 40, all.len() / 2 + 1, all.len() * 2 / 3, all.len() - 1] {
            assert_eq!(
                cases(&format!("--case {} ", index + 1)),
                all[index..=index],
                "{file}, {index}"
            );
        }
    }
}

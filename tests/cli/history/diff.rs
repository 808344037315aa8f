//! What changed between two surveys.

use serde_json::json;

use crate::sandbox::{Sandbox, column, day, rows};
use crate::surveyor::{SURVEY_1, clear, frozen, rehashed, terms, with_text};

#[test]
fn diff_names_each_change_and_never_takes_broken_for_lifted() {
    let sandbox = Sandbox::for_samples();
    sandbox.write("old.jsonl", SURVEY_1);
    let changes = |text: String| {
        column(
            &sandbox.write("new.jsonl", rehashed(&text)).json("diff old.jsonl new.jsonl")["changes"],
            "change",
        )
    };
    let flag = r#"\"frozen\": true"#;
    assert_eq!(changes(SURVEY_1.into()), [""; 0]);
    assert_eq!(changes(SURVEY_1.replace(flag, r#"\"frozen\": false"#)), ["freeze-lifted"]);
    assert_eq!(changes(SURVEY_1.replace(flag, "")), ["freeze-unknown", "fact-broken"]);
    assert_eq!(changes(SURVEY_1.replace(r#"2027-01-15\""#, r#"2027-01-20\""#)), ["freeze-extended"]);
    assert_eq!(
        changes(SURVEY_1.replace(r#"observed":"2026-12-25"#, r#"observed":"2027-01-16"#)),
        ["freeze-expired", "freeze-expired"]
    );
    assert_eq!(
        changes(SURVEY_1.replace(r#""0666","uid":54321"#, r#""0644","uid":0"#)),
        ["mode-changed", "owner-changed"]
    );
    assert_eq!(changes(SURVEY_1.replace("{,}", r#"{\"frozen\": true}"#)), ["freeze-seen", "fact-mended"]);
    assert_eq!(changes(SURVEY_1.replace("hunter2", "swordfish")), ["content-changed"]);
    sandbox.run("diff old.jsonl new.jsonl").exits(1).omits("swordfish");
    sandbox.run("diff old.jsonl new.jsonl --values").on_stdout("swordfish");
}

#[test]
fn diff_of_a_folder_leads_with_freezes_and_tells_each_change_once() {
    let sandbox = Sandbox::new();
    let mut reworded = terms("CHG2", -9, 20);
    reworded["reason"] = "another".into();
    sandbox.survey(-14, &[clear("a"), clear("b"), clear("c")]);
    sandbox.run("diff surveys").exits(2).on_stderr("only one survey");
    sandbox.survey(-7, &[clear("a"), clear("b"), frozen("c", terms("CHG2", -9, 9))]);
    sandbox.survey(
        0,
        &[
            with_text("a", r#"{"change_control": {"frozen": false}, "x": 1}"#),
            frozen("b", terms("CHG1", -1, 9)),
            frozen("c", reworded),
        ],
    );
    assert_eq!(
        rows(&sandbox.json("diff surveys")["changes"], &["host", "change", "key"]),
        json!([
            ["b", "freeze-started", "exception.change_control.frozen"],
            ["c", "freeze-extended", "exception.change_control.frozen"],
            ["a", "content-changed", "exception.x"],
            ["c", "content-changed", "exception.change_control.reason"],
        ])
    );
}

#[test]
fn diff_tells_of_a_new_override_once() {
    let sandbox = Sandbox::new();
    for directory in ["before", "after"] {
        sandbox.run(&format!("freeze ./{directory} --ticket CHG1 --reason a --until {}", day(9))).exits(0);
    }
    sandbox.run("override after --ticket INC9 --reason hotfix --for 2h").exits(0);
    sandbox.run("diff before after").on_stdout("override-started").on_stdout("INC9");
    sandbox.run("diff after after").omits("override-started");
}

#[test]
fn diff_counts_an_unknown_verdict_and_tells_of_a_lift_that_was_out_of_sight() {
    let sandbox = Sandbox::new();
    sandbox.survey(-21, &[frozen("db", terms("CHG1", -30, 9))]);
    sandbox.survey(-14, &[with_text("db", "{,}")]);
    sandbox.survey(-7, &[with_text("db", "{,}")]);
    sandbox.run("diff surveys").exits(3).on_stdout("0 changes; 1 host unknown");
    sandbox.survey(0, &[clear("db")]);
    assert_eq!(column(&sandbox.json("diff surveys")["changes"], "change"), ["freeze-lifted", "fact-mended"]);
}

#[test]
fn a_full_survey_is_compared_with_the_last_full_one() {
    let sandbox = Sandbox::new();
    let hosts = [clear("a"), frozen("b", terms("CHG1", -30, 9))];
    sandbox.survey(-7, &hosts);
    sandbox.survey_part(-3, &hosts[..1], &["b"]);
    sandbox.survey(0, &hosts);
    sandbox.run("diff surveys").exits(0);
}

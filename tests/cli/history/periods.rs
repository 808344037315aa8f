//! How old a freeze is, and the runs of freezes that renew each other.

use serde_json::json;

use crate::sandbox::{Sandbox, column, rows};
use crate::surveyor::{SURVEY_1, clear, frozen, midnight, noon, terms, with_text};

#[test]
fn surveys_copied_into_one_folder_share_their_history() {
    let alone = SURVEY_1
        .replace(r#""previous":"survey"#, r#""previous":null,"was":"survey"#)
        .replace("true_since", "forgotten");
    let sandbox = Sandbox::for_samples();
    sandbox.write("folder/a.jsonl", &alone);
    sandbox.write("folder/b.jsonl", alone.replace("2026-12-", "2027-01-"));
    let since =
        |source: &str| sandbox.json(&format!("exemptions {source}"))["exemptions"][0]["since"].to_string();
    assert!(since("folder/b.jsonl").starts_with("\"2027-01") && since("folder").starts_with("\"2026-12"));
}

#[test]
fn an_age_outlives_a_survey_that_was_cut_short() {
    for lines_kept in [1, 2] {
        let sandbox = Sandbox::new();
        let host = [with_text("db", r#"{"frozen": true}"#)];
        sandbox.survey(-100, &host);
        let cut = sandbox.survey(-7, &host);
        let kept: String = sandbox.read(&cut).split_inclusive('\n').take(lines_kept).collect();
        sandbox.write(&cut, kept + r#"{"ho"#).survey(0, &host);
        let register = sandbox.json("exemptions surveys");
        assert_eq!(
            (&register["exemptions"][0]["since"], &register["unknown"]),
            (&json!(midnight(-100)), &json!([]))
        );
    }
}

#[test]
fn a_declared_age_outlives_a_thaw_between_two_surveys() {
    let sandbox = Sandbox::new();
    sandbox.survey(-7, &[frozen("db", terms("CHG1", -100, 9))]);
    sandbox.survey(0, &[frozen("db", terms("CHG2", -1, 30))]);
    assert_eq!(sandbox.json("exemptions surveys")["exemptions"][0]["since"], noon(-100));
}

#[test]
fn a_policys_mark_has_the_age_that_the_surveys_show_even_if_the_policy_is_new() {
    let sandbox = Sandbox::new();
    for offset in (-196..=0).step_by(28) {
        sandbox.survey(offset, &[with_text("db", r#"{"stage": "hold"}"#)]);
    }
    sandbox.policy("marks: [{key: exception.stage, is: hold}]");
    assert_eq!(column(&sandbox.json("exemptions surveys")["exemptions"], "age_days"), ["196"]);
    assert_eq!(column(&sandbox.json("history")["periods"], "days"), ["196"]);
    sandbox.survey(0, &[with_text("db", r#"{"stage": "hold"}"#)]);
    sandbox.shell("ls surveys/* | head -n 7 | xargs rm");
    assert_eq!(column(&sandbox.json("exemptions surveys")["exemptions"], "age_days"), ["196"]);
}

#[test]
fn an_age_that_nothing_shows_is_null_and_not_checked() {
    let sandbox = Sandbox::new();
    sandbox.write("cache/db", r#"{"ansible_local": {"exception": {"frozen": true, "ticket": "CHG1"}}}"#);
    let register = sandbox.json("exemptions cache");
    assert_eq!(rows(&register["exemptions"], &["since", "age_days"]), json!([[null, null]]));
    for report in [register, sandbox.json("audit cache")] {
        assert!(report["summary"]["not_checked"].as_array().unwrap().contains(&"stale-freeze".into()));
    }
}

/// Three tickets of some forty days each. A survey sees the host clear between each two.
fn under_three_tickets(pause: i64) -> Sandbox {
    let sandbox = Sandbox::new();
    for offset in (-126..=0).step_by(7) {
        let host = match offset {
            -126 | -84 | -42 => clear("db"),
            ..-84 => frozen("db", terms("CHG1", -125, -80)),
            ..-42 if offset > -84 + pause => frozen("db", terms("CHG2", -84 + pause, -40)),
            ..0 if offset <= -42 + pause => clear("db"),
            _ => frozen("db", terms("CHG3", -42 + pause, 10)),
        };
        sandbox.survey(offset, &[host]);
    }
    sandbox
}

#[test]
fn freezes_that_follow_closely_are_one_run() {
    let sandbox = under_three_tickets(2);
    assert_eq!(
        rows(&sandbox.json("history")["periods"], &["ticket", "renews"]),
        json!([["CHG1", null], ["CHG2", "CHG1"], ["CHG3", "CHG2"]])
    );
    assert_eq!(sandbox.rules("audit surveys"), ["renewed-freeze"]);
    sandbox.run("audit surveys").on_stdout("a run of 3 freezes (CHG1, CHG2, CHG3) that has lasted 12");
    assert_eq!(sandbox.policy("renewal_gap: 1d").rules("audit surveys"), [""; 0]);
    assert_eq!(sandbox.policy("max_age: 130d").rules("audit surveys"), [""; 0]);
}

#[test]
fn a_pause_longer_than_the_gap_starts_a_new_run() {
    let sandbox = under_three_tickets(9);
    assert_eq!(column(&sandbox.json("history")["periods"], "renews"), ["null"; 3]);
    assert_eq!(sandbox.rules("audit surveys"), [""; 0]);
}

#[test]
fn a_freeze_that_an_edit_removed_long_ago_is_not_taken_to_have_lasted() {
    let sandbox = Sandbox::new();
    let host = frozen("db", terms("CHG2", -3, 9)).logged(-200, "freeze", "CHG1", json!({})).logged(
        -3,
        "freeze",
        "CHG2",
        json!({}),
    );
    sandbox.survey(0, &[host]);
    assert_eq!(sandbox.rules("audit surveys"), [""; 0]);
}

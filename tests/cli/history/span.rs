//! Periods, renewals, overrides and gaps, over a series of surveys.

use serde_json::json;

use crate::sandbox::{Sandbox, column, day, rows};
use crate::surveyor::{clear, frozen, midnight, noon, terms, unreachable, with_text};

#[test]
fn without_a_journal_an_end_is_known_only_to_within_a_survey() {
    let sandbox = Sandbox::new();
    sandbox.survey(-28, &[clear("db")]);
    sandbox.survey(-21, &[frozen("db", terms("CHG1", -25, -18))]);
    sandbox.survey(-14, &[frozen("db", terms("CHG1", -25, -16))]);
    sandbox.survey(-7, &[clear("db")]);
    sandbox.survey(0, &[clear("db")]);
    let history = sandbox.run("history --format json").exits(0).json();
    assert_eq!(
        rows(
            &history["periods"],
            &["ticket", "started", "ended", "ended_from", "ended_after", "days", "days_late", "extensions"]
        ),
        json!([["CHG1", noon(-25), midnight(-7), "survey", midnight(-14), 17, 9, 1]])
    );
    assert_eq!(column(&history["counts"], "exemptions"), ["0", "1", "1", "0", "0"]);
    assert_eq!(history["time_to_lift"]["late"], 1);
    sandbox
        .run("history")
        .on_stdout(&format!("by {}", day(-7)))
        .on_stdout("2 to 9")
        .on_stdout("only to within a survey");
}

#[test]
fn a_journal_gives_exact_times_and_the_freezes_that_no_survey_saw() {
    let sandbox = Sandbox::new();
    let log = |host: crate::surveyor::Host| {
        host.logged(-13, "freeze", "CHG1", json!({"owner": "net", "expires": day(-12)}))
            .logged(-10, "thaw", "CHG1", json!({}))
            .logged(-9, "override", "INC9", json!({"reason": "hotfix", "expires": noon(-8)}))
    };
    sandbox.survey(-14, &[clear("db")]);
    sandbox.survey(-7, &[log(clear("db"))]);
    let renewed = log(frozen("db", terms("CHG3", -2, 20)))
        .logged(-2, "freeze", "CHG2", json!({"expires": day(5)}))
        .logged(-1, "renew", "CHG3", json!({"replaces": "CHG2", "expires": day(20)}));
    sandbox.survey(0, &[renewed]);
    let history = sandbox.json("history");
    assert_eq!(
        rows(
            &history["periods"],
            &["ticket", "state", "started", "ended", "ended_from", "days_late", "renews"]
        ),
        json!([
            ["CHG1", "lifted", noon(-13), noon(-10), "journal", 2, null],
            ["CHG2", "renewed", noon(-2), noon(-1), "journal", null, null],
            ["CHG3", "active", noon(-1), null, null, null, "CHG2"],
        ])
    );
    assert_eq!(
        rows(&history["overrides"], &["ticket", "started", "ended"]),
        json!([["INC9", noon(-9), noon(-8)]])
    );

    // What happened after the last survey of a quarter is in the next one's journal.
    let earlier = sandbox.json(&format!("history --since {} --until {}", day(-9), day(-2)));
    assert_eq!(rows(&earlier["periods"], &["ticket", "ended"]), json!([["CHG2", null]]));
}

#[test]
fn real_commands_leave_a_journal_that_gives_each_period() {
    let sandbox = Sandbox::new();
    for line in [
        "freeze facts --ticket CHG1 --reason a --for 9d",
        "thaw facts",
        "freeze facts --ticket CHG1 --reason a --for 9d",
        "freeze facts --ticket CHG2 --reason b --for 9d",
        "freeze facts --ticket CHG3 --replaces CHG1 --for 19d",
    ] {
        sandbox.run(line).exits(0);
    }
    let mut host = with_text("db", &sandbox.read("facts/exception.fact"));
    for line in sandbox.read("facts/.factsd/journal.jsonl").lines() {
        host = host.logged(0, "", "", serde_json::from_str(line).unwrap());
    }
    sandbox.survey(0, &[host]);
    let mut periods = rows(&sandbox.json("history")["periods"], &["ticket", "started_from", "ended_from"]);
    periods.as_array_mut().unwrap().sort_by_key(ToString::to_string);
    assert_eq!(
        periods,
        json!([
            ["CHG1", "journal", "journal"],
            ["CHG1", "journal", "journal"],
            ["CHG2", "journal", null],
            ["CHG3", "journal", null]
        ])
    );
}

#[test]
fn what_is_out_of_sight_is_a_gap_and_never_a_lifted_freeze() {
    let sandbox = Sandbox::new();
    let freeze = |host| frozen(host, terms("CHG1", -40, -20));
    sandbox.survey(
        -35,
        &[freeze("down"), freeze("broken"), freeze("removed"), clear("retired"), freeze("skipped")],
    );
    let others = [unreachable("down"), with_text("broken", "{,}")];
    sandbox.survey_part(-34, &others, &["removed", "retired", "skipped"]);
    sandbox.survey(-28, &[others[0].clone(), others[1].clone(), freeze("skipped")]);
    sandbox.survey(-7, &[others[0].clone(), freeze("broken"), freeze("skipped")]);
    let history = sandbox.run("history --format json").exits(3).json();
    assert_eq!(
        rows(&history["periods"], &["host", "state", "ended"]),
        json!([
            ["broken", "expired", null],
            ["down", "unknown", null],
            ["removed", "unknown", null],
            ["skipped", "expired", null]
        ])
    );
    assert_eq!(
        rows(&history["gaps"], &["kind", "host", "from", "to", "tickets"]),
        json!([
            ["no-survey", null, midnight(-28), midnight(-7), []],
            ["removed", "removed", midnight(-35), midnight(-28), ["CHG1"]],
            ["not-seen", "broken", midnight(-35), midnight(-7), ["CHG1"]],
            ["not-seen", "down", midnight(-35), null, ["CHG1"]],
        ])
    );
}

#[test]
fn a_thaw_that_moves_another_freeze_ends_only_its_own() {
    let sandbox = Sandbox::new();
    let both = json!({"change_control": terms("CHG1", -9, 9), "other_freezes": [terms("CHG2", -8, 9)]});
    let listed = json!({"factsd_freezes": [{"ticket": "CHG3", "reason": "launch", "expires": day(9)}]});
    sandbox.survey(-7, &[with_text("db", &both.to_string()).with_variables(listed)]);
    sandbox.survey(0, &[frozen("db", terms("CHG2", -8, 9))]);
    assert_eq!(
        rows(&sandbox.json("history")["periods"], &["ticket", "source", "state", "renews"]),
        json!([
            ["CHG1", "host", "lifted", null],
            ["CHG2", "host", "active", null],
            ["CHG3", "inventory", "lifted", null]
        ])
    );
    let changes = sandbox.json("diff surveys");
    assert_eq!(
        rows(&changes["changes"], &["change", "owner"]),
        json!([["freeze-lifted", "storage"], ["freeze-lifted", null]])
    );
}

#[test]
fn a_freeze_counts_only_from_its_starts_and_keeps_the_time_before_it_was_put_off() {
    let sandbox = Sandbox::new();
    let from = |starts: i64| {
        let mut terms = terms("CHG1", -20, 60);
        terms["starts"] = day(starts).into();
        terms
    };
    let cancelled = clear("c").logged(-12, "freeze", "CHG1", json!({"starts": day(5)})).logged(
        -9,
        "thaw",
        "CHG1",
        json!({}),
    );
    sandbox.survey(-14, &[frozen("a", terms("CHG1", -20, 60)), frozen("b", from(5)), clear("c")]);
    sandbox.survey(-7, &[frozen("a", from(5)), clear("b"), cancelled]);
    assert_eq!(
        rows(&sandbox.json("history")["periods"], &["host", "started", "ended"]),
        json!([["a", noon(-20), midnight(-7)]])
    );
}

#[test]
fn the_time_between_an_expiry_and_its_extension_is_not_forgotten() {
    let sandbox = Sandbox::new();
    sandbox.survey(-7, &[frozen("db", terms("CHG1", -40, -30))]);
    sandbox.survey(
        0,
        &[frozen("db", terms("CHG1", -40, 9)).logged(-4, "extend", "CHG1", json!({"expires": day(9)}))],
    );
    assert_eq!(rows(&sandbox.json("history")["periods"], &["extensions", "days_lapsed"]), json!([[1, 26]]));
    sandbox.run("history").on_stdout("1 had expired before they were extended");
}

#[test]
fn what_only_a_later_survey_or_a_journal_shows_is_found() {
    let sandbox = Sandbox::new();
    let brief = clear("b").logged(-6, "freeze", "CHG2", json!({"owner": "net"})).logged(
        -5,
        "thaw",
        "CHG2",
        json!({}),
    );
    sandbox.survey(-14, &[clear("a"), clear("b"), clear("away")]);
    sandbox.survey(-7, &[clear("a"), clear("b")]);
    sandbox.survey(0, &[frozen("a", terms("CHG1", -6, 9)), brief, clear("away")]);
    assert_eq!(sandbox.run(&format!("history --until {} --format tickets", day(-6))).stdout, "CHG1\nCHG2\n");
    assert_eq!(column(&sandbox.json("history --where @owner:net")["periods"], "ticket"), ["CHG2"]);
    assert_eq!(
        rows(&sandbox.json("history")["gaps"], &["host", "from", "to"]),
        json!([["away", midnight(-14), midnight(0)]])
    );
}

#[test]
fn the_stored_surveys_have_a_history() {
    let history = |sample: &str| {
        let line = format!("$FACTSD history $FORMATS/{sample} --until 2026-12-25 --format json");
        column(&Sandbox::new().shell(&line).json()["periods"], "ticket")
    };
    assert_eq!(history("survey-1.jsonl"), ["CHG0004417", "F1"]);
    assert_eq!(history("survey-2.jsonl"), ["CHG0004400", "CHG0004417", "CHG0004700", "CHG0004600"]);
}

#[test]
fn a_gap_that_only_a_later_survey_shows_counts_for_the_days_that_it_covers() {
    let sandbox = Sandbox::new();
    let listed = json!({"factsd_freezes": [{"ticket": "CHG2", "reason": "launch"}]});
    sandbox.survey(-20, &[clear("down"), frozen("gone", terms("CHG1", -30, 9)), clear("undated")]);
    sandbox.survey(-6, &[unreachable("down"), clear("undated").with_variables(listed)]);
    sandbox.survey(0, &[clear("down"), clear("undated")]);
    let history = sandbox
        .run(&format!("history --since {} --until {} --format json", day(-19), day(-18)))
        .exits(3)
        .json();
    assert_eq!(
        rows(&history["gaps"], &["kind", "host", "to"]),
        json!([
            ["no-survey", null, midnight(-6)],
            ["removed", "gone", midnight(-6)],
            ["not-seen", "down", midnight(0)],
            ["not-seen", "undated", midnight(-6)]
        ])
    );
    let register = sandbox.run(&format!("exemptions surveys --as-of {}", day(-18)));
    register.exits(3).on_stdout("undated: a freeze that is first seen on").on_stderr("no survey for 14 days");
    sandbox.run(&format!("history --until {}", midnight(-20))).exits(0);
}

#[test]
fn a_host_whose_clock_is_ahead_still_has_its_period() {
    let sandbox = Sandbox::new();
    sandbox.survey(
        0,
        &[frozen("db", terms("CHG1", 2, 9)).logged(2, "freeze", "CHG1", json!({"expires": day(9)}))],
    );
    assert_eq!(column(&sandbox.json("history")["periods"], "state"), ["active"]);
}

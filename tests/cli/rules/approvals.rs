//! Who approved a freeze and when, and the tickets of overrides.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column, day, rows};
use crate::surveyor::{Host, clear, frozen, noon, terms};

fn with(field: &str, value: &str) -> Value {
    let mut terms = terms("CHG1", -10, 30);
    terms[field] = value.into();
    terms
}

fn rules_of(host: Host, export: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.write("t", export).survey(0, &[host]);
    sandbox.rules("audit surveys --tickets t")
}

#[test]
fn a_freeze_is_self_approved_by_its_owner_or_by_whoever_wrote_its_terms() {
    let approved_by = |approver| frozen("db", with("approver", approver));
    let written =
        |approver, user: &str| approved_by(approver).logged(-10, "freeze", "CHG1", json!({"user": user}));
    let mut wrong = Vec::new();
    for (row, (host, is_reported)) in [
        (approved_by("STORAGE"), true),
        (approved_by("storage-lead"), false),
        (written("Ops", "ops"), true),
        (written("ops@example.com", "ops"), true),
        (written("cab", "ops"), false),
        (
            written("cab", "ops").logged(-3, "extend", "CHG1", json!({"user": "cab", "expires": day(30)})),
            true,
        ),
        (
            written("cab", "ops").logged(-3, "override", "CHG1", json!({"user": "cab", "expires": noon(-3)})),
            false,
        ),
    ]
    .into_iter()
    .enumerate()
    {
        let rules = rules_of(host, "id,state\nCHG1,Open\n");
        wrong.extend((rules != vec!["self-approved"; is_reported.into()]).then_some((row, rules)));
    }
    assert_eq!(wrong, []);
}

#[test]
fn the_journal_has_the_approver_and_a_self_approved_freeze_is_still_written() {
    let sandbox = Sandbox::new();
    let terms = "--ticket CHG1 --reason move --for 30d --owner ops --approver ops --only reboot";
    sandbox.write("facts/a.fact", "{}").run(&format!("freeze facts {terms}")).exits(0);
    assert_eq!(sandbox.rules("audit facts"), ["self-approved"]);
    let journal = sandbox.read("facts/.factsd/journal.jsonl");

    // No survey sees the freeze, so only the journal shows its terms.
    let line: Value = serde_json::from_str(&journal).unwrap();
    let terms = json!({"approver": line["approver"], "only": line["only"]});
    sandbox
        .survey(0, &[clear("db").logged(-5, "freeze", "CHG1", terms).logged(-4, "thaw", "CHG1", json!({}))]);
    assert_eq!(
        rows(&sandbox.json("history")["periods"], &["approver", "only"]),
        json!([["ops", ["reboot"]]])
    );
}

#[test]
fn a_ticket_is_approved_late_only_if_that_was_surely_after_the_freeze_began_under_it() {
    let table = |time: String| format!("Number,State,Approval set\nCHG1,Implement,{time}\n");
    let reply = |time: String| {
        json!({"result": [{"number": "CHG1", "state": "-1", "approval_set": time}]}).to_string()
    };
    let at = |offset, clock| format!("{} {clock}", day(offset));
    let since_noon = || frozen("db", terms("CHG1", -10, 30));
    let renewed = frozen("db", with("since", &noon(-20))).logged(-20, "freeze", "CHG0", json!({})).logged(
        -5,
        "renew",
        "CHG1",
        json!({"replaces": "CHG0", "expires": day(30)}),
    );
    let mut wrong = Vec::new();
    for (row, (host, export, is_late)) in [
        (since_noon(), table(at(-8, "09:00:00")), true),
        (since_noon(), table(at(-11, "09:00:00")), false),
        (since_noon(), table(at(-10, "13:00:00")), false),
        (since_noon(), table(at(-10, "13:00:00Z")), true),
        (since_noon(), table(day(-10)), false),
        (since_noon(), reply(at(-10, "13:00:00")), true),
        (frozen("db", with("since", &day(-10))), reply(at(-10, "13:00:00")), false),
        (frozen("db", with("starts", &day(-3))), table(at(-8, "09:00:00")), false),
        (frozen("db", with("renewed_at", &noon(-5))), table(at(-8, "09:00:00")), false),
        (since_noon(), reply(at(-10, "13:00:00")).replace("\"-1\"", "\"Implement\""), false),
        (renewed, table(at(-8, "09:00:00")), false),
    ]
    .into_iter()
    .enumerate()
    {
        let rules = rules_of(host, &export);
        wrong.extend((rules != vec!["approved-late"; is_late.into()]).then_some((row, rules)));
    }
    assert_eq!(wrong, []);
}

#[test]
fn an_overrides_ticket_is_checked_like_a_freezes() {
    let sandbox = Sandbox::with("a.fact", "{}");
    sandbox.run("override facts --ticket INC9 --reason hotfix --for 1h").exits(0);
    for (row, rule, state) in [
        ("INC9,Resolved", Some("ticket-closed"), "closed"),
        ("INC9,Rejected", Some("ticket-unapproved"), "unapproved"),
        ("INC8,New", Some("ticket-unknown"), "unknown"),
        ("INC9,New", None, "open"),
    ] {
        sandbox.write("t", format!("id,state\n{row}\n"));
        assert_eq!(sandbox.rules("audit facts --tickets t"), Vec::from_iter(rule), "{row}");
        assert_eq!(
            column(&sandbox.json("exemptions facts --tickets t")["overrides"], "ticket_state"),
            [state]
        );
    }
    assert_eq!(sandbox.run("exemptions facts --format tickets").stdout, "INC9\n");
}

#[test]
fn prometheus_has_no_zero_for_a_rule_that_could_not_run() {
    let sandbox = Sandbox::with("a.fact", "{}");
    sandbox
        .write("plain", "id,state\nCHG1,Open\n")
        .write("full", "id,state,approval_set\nCHG1,Open,2026-01-01\n");
    let series = |flags: &str| {
        let text = sandbox.run(format!("audit facts --format prometheus {flags}").trim_end()).stdout;
        ["expired-freeze", "ticket-closed", "approved-late", "unguarded-change"]
            .map(|rule| text.contains(rule))
    };
    assert_eq!(series(""), [true, false, false, false]);
    assert_eq!(series("--tickets plain"), [true, true, false, false]);
    assert_eq!(series("--tickets full"), [true, true, true, false]);
    sandbox
        .run("audit ./nowhere --format prometheus")
        .exits(3)
        .omits("factsd_findings{")
        .omits("\nfactsd_data_timestamp");
    let cache = Sandbox::with_cache(&[("db", r#"{"exception": {"frozen": true, "ticket": "CHG1"}}"#)]);
    let run = cache.write("full", sandbox.read("full")).run("audit cache --tickets full --format prometheus");
    run.omits("approved-late").omits("overrid");
}

#[test]
fn a_history_shows_the_faults_of_approvals_that_have_ended() {
    let sandbox = Sandbox::new();
    let host = clear("db").logged(-20, "freeze", "CHG1", json!({"approver": "OnCall"})).logged(
        -5,
        "thaw",
        "CHG1",
        json!({}),
    );
    sandbox.write("t", format!("id,state,approval_set\nCHG1,Closed,{}\n", day(-10))).survey(0, &[host]);
    assert_eq!(
        rows(&sandbox.json("history --tickets t")["periods"], &["approved_at", "approval_faults"]),
        json!([[day(-10), ["self-approved", "approved-late"]]])
    );
}

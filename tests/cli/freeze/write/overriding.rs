//! Break-glass, and the journal.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column, day, freeze};

const OVERRIDE: &str = "override facts --ticket INC1 --reason hotfix --for 2h";

fn journal(sandbox: &Sandbox) -> Value {
    sandbox
        .read("facts/.factsd/journal.jsonl")
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .collect()
}

#[test]
fn an_override_permits_a_change_and_keeps_the_verdict() {
    for (text, verdict, code) in [(freeze("CHG1", &day(9)), "frozen", 1), ("{,}".into(), "unknown", 3)] {
        let sandbox = Sandbox::with("exception.fact", &text);
        sandbox.run("guard facts").exits(code).on_stdout("factsd override facts --ticket");
        sandbox.run(OVERRIDE).exits(0);
        let guard = sandbox.run("guard facts --format json").exits(0).json();
        assert_eq!(
            [&guard["verdict"], &guard["may_change"], &guard["override"]["ticket"]],
            [&json!(verdict), &json!(true), &json!("INC1")]
        );
        assert!(sandbox.rules("audit facts").contains(&"overridden-freeze".into()));
        assert_eq!(column(&sandbox.json("exemptions facts")["overrides"], "ticket"), ["INC1"]);
        sandbox.run(&format!("guard facts --as-of {}", day(2))).exits(code);

        sandbox.run("override facts --end").exits(0).on_stdout("ended the override under INC1");
        sandbox.run("guard facts").exits(code);
        assert_eq!(sandbox.read("facts/exception.fact"), text);
    }
}

#[test]
fn an_override_is_short_named_and_trusted() {
    let sandbox = Sandbox::with("exception.fact", freeze("CHG1", &day(9)));
    sandbox.run("override facts --ticket INC1 --reason r --for 25h").exits(2).on_stderr("max_override");
    sandbox.run("override facts --ticket TBD --reason r --for 1h").exits(2).on_stderr("real `ticket`");
    sandbox.policy("max_override: 9d").run("override facts --ticket INC1 --reason r --for 5d").exits(0);
    let in_three_days = format!("guard facts --as-of {}", day(3));
    sandbox.run(&in_three_days).exits(0);
    sandbox.policy("").run(&in_three_days).exits(1);
    sandbox.chmod("facts/.factsd/override.json", 0o666).run("guard facts").exits(1);
    sandbox
        .chmod("facts/.factsd/override.json", 0o644)
        .write("facts/.factsd/override.json", "{")
        .run("guard facts")
        .exits(1);
}

#[test]
fn the_journal_says_who_did_what_and_no_collector_sees_it() {
    let sandbox = Sandbox::new();
    for command in [
        "freeze facts --ticket A1 --reason r --for 3d",
        "freeze facts --ticket A1 --reason r --for 3d",
        "freeze facts --ticket A1 --for 5d",
        "freeze facts --ticket B2 --replaces A1 --for 6d",
        OVERRIDE,
        "override facts --end",
        "thaw facts",
    ] {
        sandbox.shell(&format!("SUDO_USER=oncall $FACTSD {command}")).exits(0);
    }
    let entries = journal(&sandbox);
    assert_eq!(column(&entries, "event"), ["freeze", "extend", "renew", "override", "override-end", "thaw"]);
    assert_eq!(column(&entries, "ticket"), ["A1", "A1", "B2", "INC1", "INC1", "B2"]);
    assert_eq!([&entries[2]["replaces"], &entries[2]["user"]], ["A1", "oncall"]);
    assert_eq!(
        sandbox.run("collect facts").json(),
        json!({"exception": {"change_control": {"frozen": false}}})
    );
    sandbox.run("audit facts --fail-on note").exits(0);
}

#[test]
fn the_journal_drops_its_oldest_lines_and_outlives_a_damaged_one() {
    let sandbox = Sandbox::with(".factsd/journal.jsonl", "{\"old\": 1}\n".repeat(20_000) + "{\"cut");
    sandbox.run(OVERRIDE).exits(0);
    let text = sandbox.read("facts/.factsd/journal.jsonl");
    assert!(text.len() <= 128 << 10 && text.starts_with("{\"old\": 1}\n"));
    assert!(text.lines().last().unwrap().starts_with("{\"factsd_journal\":1"));
}

#[test]
fn stored_freezes_overrides_and_journals_still_open_whole() {
    let sandbox = Sandbox::with("exception.fact", include_str!("../../../formats/freeze-2.fact"));
    let stored_journal = include_str!("../../../formats/journal-1.jsonl");
    sandbox.write("facts/.factsd/override.json", include_str!("../../../formats/override-1.json"));
    let guard = sandbox.json("guard facts --as-of 2027-01-05T13:00:00Z");
    assert_eq!(column(&guard["exemptions"], "ticket"), ["CHG0004417", "CHG0004502"]);
    assert_eq!(column(&guard["exemptions"], "only"), ["null", r#"["reboot"]"#]);
    assert_eq!(guard["override"]["ticket"], "INC0000912");
    sandbox.write("facts/.factsd/journal.jsonl", stored_journal).run("thaw facts --all");
    assert!(sandbox.read("facts/.factsd/journal.jsonl").starts_with(stored_journal));
}

#[test]
fn several_commands_can_end_one_override_at_once() {
    let sandbox = Sandbox::new();
    for _ in 0..10 {
        sandbox.run("override facts --ticket INC1 --reason hotfix --for 1h").exits(0);
        let ends = [(); 4].map(|()| sandbox.start(crate::sandbox::FACTSD, &["override", "facts", "--end"]));
        for end in ends {
            crate::sandbox::Run::of(end).exits(0);
        }
    }
    assert_eq!(sandbox.read("facts/.factsd/journal.jsonl").matches("override-end").count(), 10);
}

#[test]
fn an_override_leaves_the_journal_no_more_open_than_the_fact() {
    let sandbox = Sandbox::with("exception.fact", "{}");
    sandbox.chmod("facts/exception.fact", 0o600);
    sandbox.run("override facts --ticket INC1 --reason hotfix --for 1h").exits(0);
    assert_eq!(sandbox.mode("facts/.factsd/journal.jsonl"), 0o600);
}

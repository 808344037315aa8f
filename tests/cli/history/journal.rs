//! Each line of a journal counts once, and one that is lost is a gap.

use serde_json::json;

use crate::sandbox::{Sandbox, day, rows};
use crate::surveyor::{Host, clear, midnight, noon};

fn with_past(host: Host) -> Host {
    host.logged(-20, "freeze", "CHG1", json!({})).logged(-19, "thaw", "CHG1", json!({}))
}

#[test]
fn a_journal_that_has_lost_lines_is_a_gap_in_the_audit_too() {
    let rotated = clear("db").logged(-2, "override", "INC1", json!({"expires": noon(-1)}));
    for (now, cause) in [
        (clear("db"), "was deleted"),
        (clear("db").with_journal(None), "Permission denied"),
        (rotated, "lost lines"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.survey(-14, &[with_past(clear("db"))]);
        sandbox.survey(-7, &[with_past(clear("db"))]);
        sandbox.run("audit surveys").exits(0);
        sandbox.survey(0, &[now]);
        let gaps = &sandbox.run("history --format json").exits(3).json()["gaps"];
        assert_eq!(
            rows(gaps, &["kind", "from", "to"]),
            json!([["unreadable-journal", midnight(-7), midnight(0)]])
        );
        sandbox.run("audit surveys").exits(3).on_stdout(cause);
        sandbox.run(&format!("exemptions surveys --as-of {}", day(-3))).exits(3).on_stdout(cause);
        sandbox.run(&format!("exemptions surveys --as-of {}", day(-10))).exits(0);
    }
}

#[test]
fn a_survey_holds_each_line_of_a_journal_once() {
    let sandbox = Sandbox::new();
    let mut host = clear("db");
    for number in 0..300 {
        let (offset, ticket) = (number / 2 - 160, format!("CHG{number}"));
        host = host.logged(offset, "freeze", &ticket, json!({})).logged(offset, "thaw", &ticket, json!({}));
    }
    sandbox.survey(-7, &[host.clone()]);
    let second = sandbox.survey(-3, &[host.clone()]);
    let third = sandbox
        .survey(0, &[host.logged(-2, "freeze", "NEW1", json!({})).logged(-1, "thaw", "NEW1", json!({}))]);
    assert_eq!([second, third].map(|path| sandbox.read(&path).matches("factsd_journal").count()), [0, 2]);
    assert_eq!(
        sandbox.run("history --format json").exits(0).json()["periods"].as_array().unwrap().len(),
        301
    );
}

#[test]
fn a_damaged_line_of_a_journal_is_a_gap_once() {
    let sandbox = Sandbox::new();
    let damaged = || clear("db").logged(-9, "freeze", "CHG1", json!({"factsd_journal": "1"}));
    sandbox.survey(-14, &[clear("db")]);
    sandbox.survey(-7, &[damaged()]);
    sandbox.survey(0, &[damaged()]);
    let history = sandbox.run("history --format json").exits(3).json();
    assert_eq!(
        rows(&history["gaps"], &["kind", "host", "from", "to"]),
        json!([["unreadable-journal", "db", midnight(-14), midnight(-7)]])
    );
}

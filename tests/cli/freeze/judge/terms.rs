//! When a freeze is in force and for what: `only`, `starts`, windows and the calendar.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column, day};

fn with_terms(mut terms: Value) -> Sandbox {
    terms["frozen"] = json!(true);
    let sandbox = Sandbox::with("a.fact", terms.to_string());
    sandbox.policy("max_age: 100y");
    sandbox
}

#[test]
fn a_window_follows_the_wall_clock_across_midnight_and_both_clock_changes() {
    let (trading, night) = ("Mon-Fri 07:00-19:00 America/New_York", "Sat 22:00-04:00 Europe/Berlin");
    let mut wrong = Vec::new();
    for (window, instant, is_open) in [
        (trading, "2027-03-12T11:59:59Z", false),
        (trading, "2027-03-12T12:00:00Z", true),
        (trading, "2027-03-12T23:59:59Z", true),
        (trading, "2027-03-13T00:00:00Z", false),
        (trading, "2027-03-13T15:00:00Z", false),
        (trading, "2027-03-15T11:00:00Z", true),
        (trading, "2027-03-15T23:00:00Z", false),
        // The night that loses an hour, then the one that has 02:30 twice.
        (night, "2027-03-27T20:59:00Z", false),
        (night, "2027-03-27T21:00:00Z", true),
        (night, "2027-03-28T01:59:00Z", true),
        (night, "2027-03-28T02:00:00Z", false),
        (night, "2027-10-30T20:00:00Z", true),
        (night, "2027-10-31T00:30:00Z", true),
        (night, "2027-10-31T01:30:00Z", true),
        (night, "2027-10-31T02:59:00Z", true),
        (night, "2027-10-31T03:00:00Z", false),
        (night, "2027-10-30T01:00:00Z", false),
        ("Second Tuesday + 4", "2027-03-13T12:00:00Z", true),
        ("20 December to 2nd January", "2028-01-02T23:59:00Z", true),
        ("Dec 24-26", "2027-12-27T00:00:00Z", false),
        ("Nov-Dec", "2027-12-31T12:00:00Z", true),
        ("last 3 days of the month", "2027-02-26T00:00:00Z", true),
        ("last 3 days", "2027-03-28T23:59:00Z", false),
        ("day 1,15", "2027-03-15T12:00:00Z", true),
        ("day 1,15", "2027-03-14T12:00:00Z", false),
        ("1st and 3rd Sat", "2027-03-20T12:00:00Z", true),
        ("1st,3rd Sat", "2027-03-13T12:00:00Z", false),
        ("second Tuesday of each month", "2027-03-09T12:00:00Z", true),
        ("Dec 20 18:00-24:00; Dec 21-Jan 1; Jan 2 00:00-06:00", "2027-12-25T12:00:00Z", true),
        ("last day", "2028-02-28T12:00:00Z", false),
        ("22:00-23:00 Sat", "2027-03-13T22:30:00Z", true),
        ("Sun 23:00-01:00", "2027-03-15T00:30:00Z", true),
        ("friday \u{2013} MONDAY", "2027-03-15T23:59:00Z", true),
        ("Fri-Mon", "2027-03-16T00:00:00Z", false),
        ("Tue, Thu 9:00 - 24:00 utc", "2027-03-18T23:59:00Z", true),
        ("09:00-10:00 asia/kolkata", "2027-03-17T03:30:00Z", true),
    ] {
        for (field, is_frozen) in [("during", is_open), ("except", !is_open)] {
            let verdict = with_terms(json!({field: window})).verdict_with(&format!("--as-of {instant}"));
            if verdict != if is_frozen { "frozen" } else { "clear" } {
                wrong.push(format!("{field} {window} at {instant} is {verdict}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_host_needs_no_zone_database() {
    let sandbox = with_terms(json!({"during": "Mon 07:00-08:00 Asia/Tokyo"}));
    let guard = "TZDIR=/nonexistent TZ=America/Lima $FACTSD guard facts --as-of";
    sandbox.shell(&format!("{guard} 2027-03-14T22:30:00Z")).exits(1);
    sandbox.shell(&format!("{guard} 2027-03-15T07:30:00Z")).exits(0).on_stdout("not in force now");
}

#[test]
fn a_term_that_cannot_be_read_makes_the_verdict_unknown() {
    let mut wrong = Vec::new();
    for terms in [
        json!({"during": "Mon-Fri 07:00-19:00 Mars/Olympus"}),
        json!({"during": "Mon-Fri 07:00-19:00 EST"}),
        json!({"during": "business hours"}),
        json!({"during": ["Sat", "Sun 25:00-26:00"]}),
        json!({"except": "Sat 10:00-10:00"}),
        json!({"except": "Sat 22:00-23:00, Sun"}),
        json!({"during": "2nd Tue, Thu"}),
        json!({"during": "6th Tue"}),
        json!({"except": "day 15 22-04"}),
        json!({"except": "2nd last Fri"}),
        json!({"during": "day 0-32"}),
        json!({"during": "Feb 30"}),
        json!({"during": "Dec 20-2"}),
        json!({"during": "20-2"}),
        json!({"during": "Dec 20 18:00-Jan 2 06:00"}),
        json!({"during": "Thu, Fri 18:00-Mon 06:00"}),
        json!({"except": {"day": "Sat"}}),
        json!({"only": ["reboot", "kernel"]}),
        json!({"starts": "soon"}),
        json!({"starts": "2999-12-20", "expires": "2999-01-02"}),
        json!({"starts": "2001-12-20", "expires": "2001-01-02"}),
        json!({"during": "Mon-Fri", "timezone": "Pacific"}),
        json!({"starts": "03/04/2999"}),
        json!({"expires": "2999-01-01 Mars/Olympus"}),
    ] {
        let sandbox = with_terms(terms.clone());
        if sandbox.verdict() != "unknown" || sandbox.verdict_with("--action packages") != "unknown" {
            wrong.push(terms);
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn only_the_freezes_of_the_action_count() {
    let sandbox = with_terms(json!({"only": ["reboot"]}));
    let verdicts = ["", "--action reboot", "--action packages", "--action other", "--action packages,reboot"];
    assert_eq!(
        verdicts.map(|flags| sandbox.verdict_with(flags)),
        ["frozen", "frozen", "clear", "clear", "frozen"]
    );
    let expired = with_terms(json!({"only": "Packages", "expires": "2001-01-01"}));
    assert_eq!(
        ["--action packages", "--action reboot"].map(|flags| expired.verdict_with(flags)),
        ["stale", "clear"]
    );
}

#[test]
fn a_freeze_is_scheduled_until_it_starts_and_ages_from_then() {
    let sandbox = with_terms(json!({"starts": day(10), "expires": day(40), "ticket": "CHG1", "reason": "r"}));
    sandbox.policy("").age("facts/a.fact", 200);
    let register = sandbox.run("exemptions facts --format json");
    assert_eq!(column(&register.exits(0).json()["exemptions"], "state"), ["scheduled"]);
    assert_eq!((sandbox.verdict(), sandbox.rules("audit facts")), ("clear".into(), vec![]));
    let later = sandbox.json(&format!("guard facts --as-of {}", day(13)));
    assert_eq!((&later["verdict"], &later["exemptions"][0]["age_days"]), (&json!("frozen"), &json!(3)));
}

#[test]
fn a_future_since_is_in_force_and_an_ambiguous_one_counts_from_its_earlier_reading() {
    let sandbox = with_terms(json!({"since": day(10), "expires": day(40), "ticket": "CHG1", "reason": "r"}));
    assert_eq!(
        (sandbox.verdict(), sandbox.rules("audit facts")),
        ("frozen".into(), vec!["future-since".into()])
    );
    let register = with_terms(json!({"since": "01/02/2026"})).json("exemptions facts");
    assert_eq!(register["exemptions"][0]["since"], "2026-01-02T00:00:00Z");
}

#[test]
fn every_level_adds_to_the_calendar_which_ends_by_itself() {
    let sandbox = Sandbox::with("a.fact", "{}");
    sandbox
        .policy("hierarchy: ['%{environment}']\nmax_age: 1d\ncalendar:\n- {reason: year end, starts: 2030-12-20, expires: 2031-01-02}")
        .write("data/prod.yml", "calendar: {reason: trading, only: reboot, during: Mon-Fri}");
    let verdict = |flags| sandbox.verdict_with(&format!("--scope environment=prod --as-of {flags}"));
    assert_eq!(
        ["2030-12-14", "2030-12-16", "2030-12-16 --action packages", "2030-12-28", "2031-01-04"].map(verdict),
        ["clear", "frozen", "clear", "frozen", "clear"]
    );

    sandbox.write("other/a.fact", "{}");
    let register = sandbox.run("exemptions facts other --as-of 2030-12-28 --format json");
    let register = register.exits(0).json();
    assert_eq!(column(&register["calendar"], "reason"), ["year end"]);
    assert_eq!((&register["exemptions"], &register["clear"]), (&json!([]), &json!([])));
    assert_eq!(register["frozen_by_calendar"], json!(["facts", "other"]));

    sandbox
        .policy("calendar: [{starts: 2030-12-20}]")
        .run("guard facts")
        .exits(2)
        .on_stderr("needs a `reason`");
    sandbox
        .policy("calendar: [{reason: r, ends: 2030-12-20}]")
        .run("guard facts")
        .exits(2)
        .on_stderr("unknown field");
    assert_eq!(sandbox.policy("calendar: [{reason: r, during: Caturday}]").verdict(), "unknown");
}

#[test]
fn a_freeze_of_reboots_does_not_hide_a_broken_fact() {
    let sandbox = with_terms(json!({"only": ["reboot"]}));
    sandbox.write("facts/exception.fact", r#"{"frozen": true,}"#);
    assert_eq!([sandbox.verdict(), sandbox.verdict_with("--action reboot")], ["unknown", "frozen"]);
}

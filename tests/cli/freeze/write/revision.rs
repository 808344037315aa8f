//! What an extension, a renewal and a thaw keep of a freeze, and what they leave behind.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column, day};

fn with_freeze(record: Value) -> Sandbox {
    let sandbox = Sandbox::with("exception.fact", json!({"change_control": record}).to_string());
    sandbox.policy("max_age: 2y");
    sandbox
}

fn approved_long_ago() -> Sandbox {
    with_freeze(json!({
        "frozen": true, "ticket": "CHG1", "reason": "move", "approver": "cab", "since": day(-353), "expires": day(20),
    }))
}

fn listed(sandbox: &Sandbox, flags: &str, field: &str) -> Vec<String> {
    column(&sandbox.json(format!("guard facts {flags}").trim_end())["exemptions"], field)
}

#[test]
fn a_thaw_leaves_no_term_for_the_next_freeze() {
    let first =
        json!({"frozen": true, "ticket": "CHG1", "timezone": "Asia/Tokyo", "for": "3d", "team": "db"});
    let second = json!({"frozen": true, "ticket": "CHG2", "since": day(-1), "during": "09:00-17:00"});
    let sandbox = Sandbox::with(
        "exception.fact",
        json!({"change_control": first, "other_freezes": [second]}).to_string(),
    );
    sandbox.run("thaw facts --ticket CHG1");
    let mut expected = second;
    expected["team"] = json!("db");
    assert_eq!(sandbox.run("collect facts").json()["exception"], json!({"change_control": expected}));
    assert_eq!(sandbox.verdict_with(&format!("--as-of {}T12:00:00Z", day(0))), "frozen");
}

#[test]
fn a_freeze_holds_until_its_renewal_starts_and_no_longer() {
    let sandbox = approved_long_ago();
    let renew = format!("freeze facts --ticket CHG2 --replaces CHG1 --starts {} --for 30d", day(10));
    sandbox.run(&renew).exits(0).on_stdout("takes over from CHG1");
    sandbox.run(&renew).exits(0).on_stdout("already frozen");
    assert_eq!(listed(&sandbox, "", "state"), ["active", "scheduled"]);
    assert_eq!(listed(&sandbox, "", "approver"), ["cab", "null"]);
    assert_eq!(listed(&sandbox, &format!("--as-of {}T23:59:59Z", day(9)), "ticket"), ["CHG1", "CHG2"]);
    let later = format!("--as-of {}T00:00:00Z", day(25));
    assert_eq!(
        [listed(&sandbox, &later, "ticket"), listed(&sandbox, &later, "age_days")],
        [["CHG2"], ["378"]]
    );

    sandbox.run("thaw facts --ticket CHG2").exits(1);
    assert_eq!(listed(&sandbox, &later, "ticket"), ["CHG1"]);
}

#[test]
fn the_next_write_removes_a_freeze_that_has_been_taken_over() {
    for (command, left) in [
        ("thaw facts --ticket CHG2", vec![]),
        ("freeze facts --ticket CHG1 --reason again --for 3d", vec!["CHG2", "CHG1"]),
    ] {
        let sandbox = approved_long_ago();
        sandbox
            .run(&format!("freeze facts --ticket CHG2 --replaces CHG1 --starts {} --for 30d", day(10)))
            .exits(0);
        sandbox
            .write("facts/exception.fact", sandbox.read("facts/exception.fact").replace(&day(10), &day(-1)));
        sandbox.run(command).exits(0);
        assert_eq!(listed(&sandbox, "", "ticket"), left, "{command}");
    }
}

#[test]
fn a_renewal_that_is_brought_forward_takes_over_at_once() {
    let sandbox = with_freeze(json!({"frozen": true, "reason": "move"}));
    sandbox
        .run(&format!("freeze facts --ticket CHG2 --replaces none --starts {} --for 9d", day(10)))
        .exits(0);
    assert_eq!(listed(&sandbox, &format!("--as-of {}", day(11)), "ticket"), ["CHG2"]);
    sandbox.run("freeze facts --ticket CHG2 --starts= --for 9d").exits(0);
    assert_eq!(listed(&sandbox, "", "ticket"), ["CHG2"]);
}

#[test]
fn no_start_makes_an_old_freeze_young() {
    for starts in [-5, 0, 5] {
        let sandbox = approved_long_ago();
        sandbox.run(&format!("freeze facts --ticket CHG1 --starts {} --for 30d", day(starts))).exits(0);
        assert_eq!(listed(&sandbox, "", "age_days"), ["353"], "{starts}");
    }
    let sandbox =
        with_freeze(json!({"frozen": true, "ticket": "CHG1", "reason": "move", "starts": day(-353)}));
    sandbox.run("freeze facts --ticket CHG2 --replaces CHG1 --starts= --for 30d").exits(0);
    assert_eq!(listed(&sandbox, "", "age_days"), ["353"]);
}

#[test]
fn an_approval_stays_only_with_the_terms_that_it_was_given_for() {
    for (flags, approver) in [
        ("--ticket CHG1 --for 30d", "null"),
        ("--ticket CHG2 --replaces CHG1 --for 9d", "null"),
        ("--ticket CHG1 --for 30d --approver board", "board"),
        ("--ticket CHG1 --for 9d", "cab"),
        ("--ticket CHG1 --for 20d --only reboot --owner db", "cab"),
    ] {
        let sandbox = approved_long_ago();
        sandbox.run(&format!("freeze facts {flags}")).exits(0);
        assert_eq!(listed(&sandbox, "", "approver"), [approver], "{flags}");
    }
    let sandbox = approved_long_ago();
    sandbox.run("freeze facts --ticket CHG1 --for 20d --only reboot").exits(0);
    sandbox
        .run("freeze facts --ticket CHG1 --for 20d --only=")
        .exits(0)
        .on_stderr("cab approved the earlier");
}

#[test]
fn what_stands_between_two_numbers_is_part_of_a_ticket() {
    let sandbox = Sandbox::new();
    for ticket in ["OPS-1-12", "OPS-1.12", "ops-1-012", "S3-12", "s3_12"] {
        sandbox.run(&format!("freeze facts --ticket {ticket} --reason move --for 3d")).exits(0);
    }
    assert_eq!(listed(&sandbox, "", "ticket"), ["ops-1-012", "OPS-1.12", "s3_12"]);
    sandbox.write("tickets.csv", "number,state\nOPS-1-12,Closed\nOPS-1,Closed\nS3-12,Open\n");
    let register = sandbox.json("exemptions facts --tickets tickets.csv");
    assert_eq!(column(&register["exemptions"], "ticket_state"), ["closed", "unknown", "open"]);
}

#[test]
fn a_timezone_applies_to_each_date_that_names_none() {
    let record = |zone: &str, starts: &str| {
        with_freeze(json!({"frozen": true, "timezone": zone, "starts": starts, "expires": "2031-01-20"}))
    };
    for (zone, starts, as_of, verdict) in [
        ("Asia/Tokyo", "2031-01-08", "2031-01-07T14:59:59Z", "clear"),
        ("Asia/Tokyo", "2031-01-08", "2031-01-07T15:00:00Z", "frozen"),
        ("Asia/Tokyo", "8 Jan 2031 09:00", "2031-01-08T00:00:00Z", "frozen"),
        ("Asia/Tokyo", "2031-01-08T09:00Z", "2031-01-08T00:00:00Z", "clear"),
        ("Asia/Tokyo", "2031-01-08", "2031-01-20T15:00:00Z", "stale"),
        ("Asia/Tokio", "2031-01-08", "2031-01-01T00:00:00Z", "unknown"),
        ("JST", "", "2031-01-20T15:00:00Z", "stale"),
    ] {
        assert_eq!(
            record(zone, starts).verdict_with(&format!("--as-of {as_of}")),
            verdict,
            "{zone} {starts} {as_of}"
        );
    }
    let sandbox =
        with_freeze(json!({"frozen": true, "ticket": "CHG1", "reason": "move", "tz": "Asia/Tokyo"}));
    sandbox.run(&format!("freeze facts --ticket CHG1 --starts {}T09:00 --for 3d", day(5))).exits(0);
    assert_eq!(listed(&sandbox, "", "starts"), [format!("{}T00:00:00Z", day(5))]);
}

#[test]
fn the_module_applies_a_length_once() {
    let changes = |sandbox: &Sandbox, length: &str| {
        let arguments = json!({
            "_ansible_module_name": "freeze", "fact_path": "facts", "ticket": "CHG1", "reason": "move", "for": length,
        });
        sandbox.write("arguments", arguments.to_string());
        let result = sandbox.run("arguments").json();
        assert_ne!(result["failed"], true, "{result}");
        result["changed"] == true
    };
    let written_by_the_command = json!({
        "frozen": true, "ticket": "CHG1", "reason": "move", "owner": "db", "since": day(-3), "expires": day(11),
    });
    let sandbox = with_freeze(written_by_the_command);
    assert_eq!([changes(&sandbox, "14d"), changes(&sandbox, "30d")], [false, true]);
    assert_eq!(listed(&sandbox, "", "expires"), [day(30)]);

    // Days pass, until it has expired.
    for (old, new) in [(30, 29), (29, -1)] {
        sandbox.write(
            "facts/exception.fact",
            sandbox.read("facts/exception.fact").replace(&day(old), &day(new)),
        );
        assert!(!changes(&sandbox, "30d"));
    }
    sandbox.run("freeze facts --ticket CHG1 --for 40d").exits(0);
    assert!(!changes(&sandbox, "30d"));
    assert_eq!(listed(&sandbox, "", "expires"), [day(40)]);
}

#[test]
fn a_second_flag_outlasts_a_handover_with_its_age() {
    let old = json!({"frozen": true, "do_not_patch": true, "ticket": "A1", "reason": "move"});
    let new =
        json!({"frozen": true, "ticket": "B1", "only": "reboot", "starts": day(-1), "takes_over_from": "A1"});
    let sandbox =
        Sandbox::with("exception.fact", json!({"change_control": old, "other_freezes": [new]}).to_string());
    sandbox.age("facts/exception.fact", 20);
    let age_of_old = || {
        sandbox.run("guard facts --action packages --format json").exits(1).json()["exemptions"][0]["age_days"].take()
    };
    assert_eq!(age_of_old(), 20);
    sandbox.run("freeze facts --ticket C1 --reason r --for 1d --only reboot").exits(0);
    assert_eq!(age_of_old(), 20);
}

#[test]
fn a_length_is_never_cut_short_by_the_records_zone() {
    for zone in ["Pacific/Kiritimati", "Pacific/Pago_Pago"] {
        let record = json!({"frozen": true, "ticket": "A1", "reason": "move", "timezone": zone});
        let sandbox = Sandbox::with("exception.fact", json!({"change_control": record}).to_string());
        sandbox.run("freeze facts --ticket A1 --for 1d").exits(0);
        let in_hours =
            |hours| format!("--as-of {}", jiff::Timestamp::now() + jiff::SignedDuration::from_hours(hours));
        assert_eq!(
            [23, 49].map(|hours| sandbox.verdict_with(&in_hours(hours))),
            ["frozen", "stale"],
            "{zone}"
        );
    }
}

#[test]
fn a_renewal_that_starts_after_the_old_expiry_counts_its_length_from_then_and_keeps_the_age() {
    let old = json!({"frozen": true, "ticket": "C1", "reason": "move", "since": day(-50), "expires": day(2)});
    let sandbox = Sandbox::with("exception.fact", json!({"change_control": old}).to_string());
    let renew = |length| {
        sandbox.run(&format!("freeze facts --ticket C2 --replaces C1 --starts {} --for {length}", day(3)))
    };
    renew("60d").exits(2).on_stderr("freeze-too-long");
    renew("14d").exits(0);
    let row = sandbox.json(&format!("guard facts --as-of {}", day(4)))["exemptions"][0].take();
    assert_eq!((&row["expires"], &row["age_days"]), (&json!(day(17)), &json!(54)));
}

//! A host is accused only of a change that was inside its freeze, however the log's time is read.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column, day, rows};
use crate::surveyor::{Host, clear, frozen, midnight, noon, terms};

fn changed(host: Host, times: &[String], has_zone: bool) -> Host {
    let change = |time| json!({"time": time, "has_zone": has_zone, "packages": ["toy"]});
    host.with_packages(json!({"changes": times.iter().map(change).collect::<Value>()}))
}

#[test]
fn a_change_counts_only_if_a_freeze_surely_blocked_it_and_no_override_lasted() {
    let at = |offset, clock: &str| format!("{}T{clock}:00Z", day(offset));
    let with = |field: &str, value: Value| {
        let mut terms = terms("CHG1", -10, 9);
        terms[field] = value;
        frozen("db", terms)
    };
    let standing = || frozen("db", terms("CHG1", -10, 9));
    let thawed =
        || clear("db").logged(-10, "freeze", "CHG1", json!({})).logged(-5, "thaw", "CHG1", json!({}));
    let overridden = || standing().logged(-7, "override", "INC1", json!({"expires": at(-7, "14:00")}));
    let mut wrong = Vec::new();
    for (row, (host, time, has_zone, is_accused)) in [
        (standing(), at(-10, "12:30"), true, true),
        (standing(), at(-10, "11:30"), true, false),
        (standing(), at(-9, "01:00"), false, false),
        (standing(), at(-9, "03:00"), false, true),
        (thawed(), at(-5, "11:00"), true, true),
        (thawed(), at(-5, "01:00"), false, false),
        (thawed(), at(-6, "23:00"), false, true),
        (overridden(), at(-7, "13:00"), true, false),
        (overridden(), at(-7, "15:00"), true, true),
        (overridden(), at(-7, "23:00"), false, false),
        (with("since", day(-10).into()), at(-10, "12:30"), true, false),
        (with("only", json!(["reboot"])), noon(-7), true, false),
        (with("except", "02:00-04:00".into()), at(-7, "03:00"), true, false),
        (with("except", "02:00-04:00".into()), noon(-7), true, true),
        (with("except", "02:00-04:00".into()), noon(-7), false, false),
        (with("starts", day(-3).into()), noon(-7), true, false),
    ]
    .into_iter()
    .enumerate()
    {
        let sandbox = Sandbox::new();
        sandbox.survey(0, &[changed(host, &[time], has_zone)]);
        wrong.extend(
            (sandbox.rules("audit surveys").contains(&"changed-while-frozen".into()) != is_accused)
                .then_some(row),
        );
    }
    assert_eq!(wrong, [0; 0]);
}

#[test]
fn a_freeze_that_an_edit_lifted_accuses_only_until_it_was_last_seen() {
    let sandbox = Sandbox::new();
    sandbox.survey(-7, &[changed(frozen("db", terms("CHG1", -10, 9)), &[], true)]);
    sandbox.survey(0, &[changed(clear("db"), &[noon(-3)], true)]);
    assert_eq!(sandbox.rules("audit surveys"), [""; 0]);
}

#[test]
fn the_calendars_freezes_count_from_their_start() {
    let sandbox = Sandbox::new();
    sandbox.policy(&format!("calendar: [{{reason: launch, starts: {}, expires: {}}}]", day(-9), day(-5)));
    sandbox.survey(
        0,
        &[changed(clear("a"), &[noon(-7)], false), changed(clear("b"), &[noon(-12), noon(-2)], false)],
    );
    assert_eq!(column(&sandbox.json("audit surveys")["findings"], "host"), ["a"]);
}

#[test]
fn a_change_is_stored_once_and_listed_with_its_period_with_or_without_what_surveys_carry() {
    let sandbox = Sandbox::new();
    let host = frozen("db", terms("CHG1", -30, 9)).logged(
        -15,
        "override",
        "INC1",
        json!({"expires": midnight(-14)}),
    );
    // The first survey has no patch state, so the override must be remembered until one has.
    sandbox.survey(-14, std::slice::from_ref(&host));
    let times = [noon(-20), format!("{}T13:00:00Z", day(-15)), noon(-3)];
    sandbox.survey(-7, &[changed(host.clone(), &times[..2], true)]);
    let newest = sandbox.survey(0, &[changed(host, &times, true)]);
    assert_eq!(sandbox.read(&newest).rsplit_once(r#""changes":"#).unwrap().1.matches("has_zone").count(), 1);

    let history = sandbox.json("history");
    assert_eq!(
        rows(&history["changed_while_frozen"], &["ticket", "time"]),
        json!([["CHG1", noon(-20)], ["CHG1", noon(-3)]])
    );
    assert_eq!(history["periods"][0]["changed_packages"], json!(["toy", "toy"]));
    assert_eq!(column(&sandbox.json("diff surveys")["changes"], "change"), ["changed-while-frozen"]);
    for policy in ["", "flags: [unused_flag]"] {
        assert_eq!(sandbox.policy(policy).rules("audit surveys"), ["changed-while-frozen"; 2]);
    }
}

#[test]
fn nobody_is_accused_while_the_journal_may_have_lost_an_override() {
    let sandbox = Sandbox::new();
    let host = frozen("db", terms("CHG1", -30, 9));
    sandbox.survey(-7, &[changed(host.clone().logged(-30, "freeze", "CHG1", json!({})), &[], true)]);
    sandbox.survey(0, &[changed(host, &[noon(-3)], true)]);
    sandbox.run("audit surveys").exits(3).on_stdout("its journal was deleted").omits("changed-while-frozen");
}

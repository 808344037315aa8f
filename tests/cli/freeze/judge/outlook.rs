//! When a host is next clear, and calendars under which it never is. `tests/real` has the oracle of the instants.

use serde_json::json;

use crate::sandbox::{Sandbox, column, day, freeze, rows};
use crate::surveyor::{clear, frozen, terms};

#[test]
fn a_refusal_says_when_the_host_is_next_clear_unless_that_takes_someones_act() {
    let sandbox = Sandbox::with("a.fact", "{}");
    sandbox.policy("calendar: [{reason: year end, during: Dec 20-Jan 2 Europe/Berlin}]");
    sandbox.run("guard facts --as-of 2027-12-24").exits(1).on_stdout("next clear at 2028-01-02T23:00:00Z");
    sandbox.write("facts/b.fact", "{").run("guard facts --as-of 2027-12-24").omits("next clear");

    let sandbox = Sandbox::with("a.fact", freeze("CHG1", &day(3)));
    sandbox.run("guard facts").exits(1).on_stdout("not clear within 400 days, unless someone lifts a freeze");
    assert_eq!(sandbox.json("guard facts")["next_clear"], json!(null));
    let renewal =
        format!("freeze facts --ticket CHG2 --replaces CHG1 --only reboot --starts {} --for 9d", day(2));
    let sandbox =
        Sandbox::with("exception.fact", json!({"change_control": terms("CHG1", -1, 3)}).to_string());
    sandbox.run(&renewal).exits(0);
    assert_eq!(sandbox.json("guard facts --action packages")["next_clear"], format!("{}T00:00:00Z", day(2)));
}

#[test]
fn a_calendar_that_never_lets_a_change_through_is_found_by_audit_and_by_lint() {
    let mut wrong = Vec::new();
    for (entries, is_reported) in [
        ("{reason: a, except: Sat}, {reason: b, except: Sun}", true),
        ("{reason: a, except: [Sat, Sun]}", false),
        ("{reason: a}", true),
        ("{reason: a, starts: 2027-06-01}", true),
        ("{reason: a, only: [reboot]}", true),
        ("{reason: a, only: [reboot], except: Sat}, {reason: b, only: [packages], except: Sun}", false),
        ("{reason: a, except: 2nd Tue+4 22:00-04:00}, {reason: b, during: Dec 20-Jan 2}", false),
        ("{reason: a, expires: 2027-12-31}", false),
    ] {
        let sandbox = Sandbox::with("a.fact", "{}");
        sandbox.policy(&format!("calendar: [{entries}]"));
        for command in ["audit", "lint"] {
            let rules = sandbox.rules(&format!("{command} facts --as-of 2027-01-05"));
            wrong.extend(
                (rules != vec!["never-clear"; is_reported.into()]).then_some((command, entries, rules)),
            );
        }
    }
    assert_eq!(wrong, []);
}

#[test]
fn the_register_of_one_action_has_only_what_blocks_it() {
    let sandbox = Sandbox::new();
    let mut of_reboots = terms("CHG2", -9, -1);
    of_reboots["only"] = json!(["reboot"]);
    sandbox.policy(
        "calendar: [{reason: hours, only: [reboot], except: Feb 29 01:00-01:01, expires: 2099-01-01}]",
    );
    sandbox.survey(0, &[frozen("all", terms("CHG1", -9, 9)), frozen("reboots", of_reboots), clear("none")]);
    let register = sandbox.run("exemptions surveys --action packages --format json").exits(0).json();
    assert_eq!(column(&register["exemptions"], "host"), ["all"]);
    assert_eq!((&register["clear"], &register["calendar"]), (&json!(["reboots", "none"]), &json!([])));
    let register = sandbox.run("exemptions surveys --action reboot --format json").exits(1).json();
    assert_eq!(rows(&register["calendar"], &["hosts"]), json!([[3]]));
}

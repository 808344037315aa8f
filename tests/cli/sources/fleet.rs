//! Old or muddled data never reads as clear.

use serde_json::json;

use crate::sandbox::{Sandbox, column, day};
use crate::surveyor::{clear, frozen, midnight, terms, unreachable, with_text};

const FROZEN: &str = r#"{"ansible_local": {"e": {"frozen": true}}}"#;
const CLEAR: &str = r#"{"ansible_local": {"e": {"frozen": false}}}"#;

fn exempt_hosts(sandbox: &Sandbox, sources: &str) -> Vec<String> {
    column(&sandbox.json(&format!("exemptions {sources}"))["exemptions"], "host")
}

#[test]
fn data_past_max_data_age_is_not_seen() {
    let sandbox = Sandbox::new();
    sandbox.survey(-85, &[clear("db")]);
    sandbox.run("audit surveys").exits(3).on_stdout("85 days old");
    let register = sandbox.run("exemptions surveys --format json").exits(3).json();
    assert_eq!(
        (&register["clear"], &register["unknown"][0]["last_seen"]),
        (&json!([]), &json!(midnight(-85)))
    );
    sandbox.run("query @verdict:clear surveys").exits(0).on_stderr("85 days old");
    sandbox.run(&format!("audit surveys --as-of {}", day(-80))).exits(0);
    sandbox.policy("max_data_age: 90d").run("audit surveys").exits(0);
}

#[test]
fn looking_ahead_does_not_age_todays_data() {
    let sandbox = Sandbox::new();
    sandbox.survey(0, &[clear("db")]);
    sandbox.run(&format!("audit surveys --as-of {}", day(60))).exits(0);
}

#[test]
fn as_of_takes_the_survey_of_that_time() {
    let sandbox = Sandbox::new();
    sandbox.survey(-77, &[clear("db")]);
    sandbox.survey(-70, &[frozen("db", terms("CHG1", -72, -60))]);
    let newest = sandbox.survey(-1, &[clear("db")]);
    for (offset, exempt) in
        [(-73, vec![]), (-71, vec!["db"]), (-70, vec!["db"]), (-65, vec!["db"]), (-1, vec![])]
    {
        assert_eq!(exempt_hosts(&sandbox, &format!("surveys --as-of {}", day(offset))), exempt, "{offset}");
    }
    sandbox.run(&format!("audit {newest} --as-of {}", day(-70))).on_stdout("(after ").omits("fresh");
    sandbox.run(&format!("audit surveys --as-of {}", day(-90))).exits(3).on_stdout("no survey is as old");
}

#[test]
fn each_hosts_newest_record_counts_whatever_its_source() {
    let sandbox = Sandbox::new();
    sandbox.survey(-1, &[frozen("a", terms("CHG1", -3, 9)), clear("b")]);
    sandbox.write("cache/a", CLEAR).age("cache/a", 20).write("cache/b", FROZEN);
    let mut hosts = exempt_hosts(&sandbox, "cache surveys");
    hosts.sort();
    assert_eq!(hosts, ["a", "b"]);
}

#[test]
fn a_survey_dated_in_the_future_is_reported_and_never_preferred() {
    let sandbox = Sandbox::new();
    let future = sandbox.survey(400, &[clear("db")]);
    sandbox.run("audit surveys").exits(3).on_stdout("in the future");
    let today = sandbox.survey(0, &[frozen("db", terms("CHG1", -3, 9))]);
    assert!(!sandbox.read(&today).contains(&future["surveys/".len()..]));
    assert_eq!(exempt_hosts(&sandbox, "surveys"), ["db"]);
    assert_eq!(exempt_hosts(&sandbox, &format!("{future} {today}")), ["db"]);
    for command in ["audit", "history", "exemptions"] {
        sandbox.run(&format!("{command} surveys")).on_stderr("in the future").on_stdout("in the future");
    }
}

#[test]
fn an_unknown_host_keeps_the_freezes_that_it_was_last_seen_with() {
    let sandbox = Sandbox::new();
    let freeze = |host| frozen(host, terms("CHG1", -50, -20));
    sandbox.survey(-42, &[freeze("down"), freeze("broken"), unreachable("never")]);
    for offset in [-35, -14, -7, 0] {
        sandbox.survey(offset, &[unreachable("down"), with_text("broken", "{,}"), unreachable("never")]);
    }
    let register = sandbox.json("exemptions surveys");
    assert_eq!(column(&register["unknown"], "last_seen"), [midnight(-42), midnight(-42), "null".into()]);
    for unknown in &register["unknown"].as_array().unwrap()[..2] {
        assert_eq!(column(&unknown["last_exemptions"], "state"), ["expired"]);
    }
    for format in ["text", "csv", "tickets"] {
        sandbox.run(&format!("exemptions surveys --format {format}")).exits(3).on_stdout("CHG1");
    }
    // The newest survey carries them, so no other is read.
    assert_eq!(sandbox.run("-v exemptions surveys").stderr.matches("info: reading surveys").count(), 1);
}

#[test]
fn of_two_runs_under_one_name_the_later_counts() {
    let sandbox = Sandbox::new();
    let event = |counter: u32, offset: i64, mut event: serde_json::Value| {
        event["created"] = midnight(offset).into();
        sandbox.write(&format!("job/job_events/{counter}-{}.json", -offset), event.to_string());
    };
    let gathered = |facts: &str| {
        let result = json!({"ansible_facts": serde_json::from_str::<serde_json::Value>(facts).unwrap()});
        json!({"event": "runner_on_ok", "event_data": {"host": "db", "task_action": "setup", "res": result}})
    };
    let stats = json!({"event": "playbook_on_stats", "event_data": {"processed": {"db": 1}}});
    event(8, -5, gathered(CLEAR));
    event(9, -5, stats.clone());
    event(1, -1, json!({"event": "playbook_on_start"}));
    event(2, -1, gathered(FROZEN));
    sandbox.run("exemptions job").on_stdout("cut short");
    event(3, -1, stats);
    sandbox.run("exemptions job").omits("cut short");
    assert_eq!(exempt_hosts(&sandbox, "job"), ["db"]);
}

#[test]
fn a_bad_level_of_the_policy_costs_only_its_hosts() {
    let sandbox = Sandbox::new();
    sandbox.policy("hierarchy: ['hosts/%{host}']").write("data/hosts/b.yml", "max_age: [");
    sandbox.survey(0, &[clear("a"), clear("b"), clear("c")]);
    let report = sandbox.run("audit surveys --format json").exits(3).json();
    assert_eq!(column(&report["summary"]["unknown"], "host"), ["b"]);
    assert!(column(&report["summary"]["unknown"], "cause")[0].contains("data/hosts/b.yml:"));
    assert_eq!(column(&sandbox.json("history")["gaps"], "host"), ["b"]);
}

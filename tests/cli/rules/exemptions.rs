//! Verdicts, and the rules about exemptions.

use serde_json::json;

use crate::sandbox::{Sandbox, column, day, freeze};

#[test]
fn each_way_of_writing_a_freeze_has_its_verdict() {
    for (name, text, verdict) in [
        ("a.fact", r#"{"frozen": true}"#, "frozen"),
        ("a.fact", r#"{"x": [{"change-freeze": "YES"}]}"#, "frozen"),
        ("a.fact", r#"{"isFrozen": 1}"#, "frozen"),
        ("a.fact", "[s]\nisFrozen = on", "frozen"),
        ("frozen.fact", "true", "frozen"),
        ("a.fact", r#"{"frozen": false, "expires": "2001-01-01"}"#, "clear"),
        ("a.fact", r#"{"frozen": ["kernel"], "unfrozen": true, "breeze": "dark"}"#, "clear"),
        ("a.fact", r#"{"deploy": {"ticket": "CHG1", "enabled": true}}"#, "clear"),
        ("exception.fact", "{}", "clear"),
        ("exception.fact.bak", r#"{"frozen": true}"#, "clear"),
        ("exception.fact.812.2027-01-01@10:00:00~", r#"{"frozen": true}"#, "clear"),
        ("notes.txt", "hello", "clear"),
        ("a.fact", r#"{"frozen": true, "until": "2001-01-01"}"#, "stale"),
        ("a.fact", r#"{"frozen": true, "validUntil": "next week"}"#, "stale"),
        ("a.fact", r#"{"frozen": true, "since": "2001-01-01"}"#, "stale"),
        ("a.fact", r#"{"patch_freeze": true, "patch_freeze_until": "2001-01-01"}"#, "stale"),
        ("a.fact", r#"{"frozen": null}"#, "unknown"),
        ("a.fact", r#"{"frozen": "maybe"}"#, "unknown"),
        ("a.fact", r#"{"forzen": true}"#, "unknown"),
        ("a.fact", r#"{"frozen_until": "2999-01-01"}"#, "unknown"),
        ("a.fact", r#"{"freeze": {"enabled": true}}"#, "unknown"),
        ("a.fact", r#"{"frozen": true, "frozen": false}"#, "unknown"),
        ("a.fact", r#"{"c": {"frozen": true}, "c": {}}"#, "unknown"),
        ("a.fact", "[s]\nfrozen = \"true\"", "unknown"),
        ("a.fact", "[DEFAULT]\nfrozen = true", "unknown"),
        ("a.fact", "", "unknown"),
        ("freeze.fact", r#"{"ticket": "CHG1"}"#, "unknown"),
        ("exception.json", "{}", "unknown"),
        ("exception.fact", r#"{"freeze_enabled": true}"#, "unknown"),
        ("exception.fact", r#"{"frozen": {"value": true}}"#, "unknown"),
        ("exception.fact", r#"{"change_control": "{\"frozen\": true}"}"#, "unknown"),
        ("exception.fact", "null", "unknown"),
        ("exception.fact", r#"[{"ticket": "CHG1"}]"#, "unknown"),
        ("freeze.fact", r#"{"state": "on"}"#, "unknown"),
        ("a.fact", "[s]\nticket = CHG1\n  frozen = true", "unknown"),
        ("a.fact", "[s]\nnote = thawed\n  frozen = false\n  the pond is frozen: yes", "clear"),
        ("a.fact", r#"{"c": "{\"frozen\": true}"}"#, "unknown"),
        ("a.fact", r#"{"c": "{\"frozen\": false}"}"#, "clear"),
        ("a.fact", r#"{"frozen": {"value": true}}"#, "unknown"),
        ("a.fact", r#"{"frozen_lockfile": true, "freezer_monitoring": 1, "change": "CHG1"}"#, "clear"),
        ("a.fact", r#"{"freezer": {"status": "on"}, "env": "A=1\nTAX_EXEMPT=\n"}"#, "clear"),
        ("a.fact", r#"{"status": "frozen", "ticket": "CHG1"}"#, "frozen"),
        ("a.fact", r#"{"freeze_active": true, "freeze_ticket": "CHG1"}"#, "unknown"),
        ("a.fact", r#"{"exempted": true, "until": "2999-01-01"}"#, "unknown"),
        ("a.fact", r#"{"cgroup": {"state": "frozen"}, "freezable": true, "owner": "ops"}"#, "clear"),
        ("exception.fact", r#"{"freeze_enabled": false, "frozen": ["kernel"]}"#, "clear"),
        ("exception.fact.txt", "{}", "unknown"),
        ("hold.yml", "frozen: yes", "unknown"),
        (".hold.fact", r#"{"frozen": true}"#, "unknown"),
    ] {
        let sandbox = Sandbox::with(name, text);
        let guard = sandbox.run("guard facts --format json");
        let code = match verdict {
            "clear" => 0,
            "unknown" => 3,
            _ => 1,
        };
        let said = (&guard.json()["verdict"], &guard.json()["may_change"], guard.code);
        assert_eq!(said, (&json!(verdict), &json!(code == 0), code), "{name}: {text}");
    }
}

#[test]
fn only_a_missing_directory_is_clear() {
    let sandbox = Sandbox::new();
    sandbox.run("guard ./nowhere").exits(0).on_stdout("nowhere does not exist");
    sandbox.link("dangling", "nowhere").write("plain", "");
    for path in ["dangling", "dangling/", "dangling/facts.d", "plain", "plain/facts.d"] {
        sandbox.run(&format!("guard {path}")).exits(3);
    }
}

#[test]
fn an_active_freeze_outranks_a_broken_fact_which_outranks_a_stale_freeze() {
    let sandbox = Sandbox::with("broken.fact", "{");
    assert_eq!(sandbox.write("facts/a.fact", freeze("CHG1", &day(-1))).verdict(), "unknown");
    assert_eq!(sandbox.write("facts/b.fact", freeze("CHG2", &day(0))).verdict(), "frozen");
}

#[test]
fn the_scope_leaves_other_facts_unjudged_and_unrun() {
    let sandbox = Sandbox::with("broken.fact", "{");
    sandbox.script("facts/slow.fact", "touch ran").write("facts/exception.fact", "{}");
    sandbox
        .run("guard facts --fact exception")
        .exits(0)
        .on_stdout("read facts/exception.fact")
        .omits("broken");
    assert!(!sandbox.path("ran").exists());
    sandbox.write("facts/exception.json", "{}").run("guard facts --fact exception.fact").exits(3);
    sandbox.run("guard facts --fact facts/exception.fact").exits(2);
}

#[test]
fn a_date_holds_through_the_end_of_its_day() {
    let sandbox = Sandbox::with("a.fact", freeze("CHG1", &day(20)));
    let state = |as_of: String| {
        sandbox.json(&format!("exemptions facts --as-of {as_of}"))["exemptions"][0]["state"].clone()
    };
    assert_eq!(state(format!("{}T23:59:59Z", day(20))), "active");
    assert_eq!(state(day(21)), "expired");
}

#[test]
fn one_cause_gives_one_finding() {
    for (expires, age, rules) in [
        (day(30), 0, vec![]),
        (day(3), 0, vec!["expiring-freeze"]),
        (day(-1), 200, vec!["expired-freeze"]),
        (day(30), 200, vec!["stale-freeze"]),
        (day(80), 20, vec!["freeze-too-long"]),
        ("9999-12-31".into(), 0, vec!["freeze-too-long"]),
        ("03/04/2999".into(), 0, vec!["invalid-expiry"]),
        ("never".into(), 0, vec!["invalid-expiry"]),
        (String::new(), 0, vec!["incomplete-freeze"]),
    ] {
        let sandbox = Sandbox::with("a.fact", freeze("CHG1", &expires));
        assert_eq!(sandbox.age("facts/a.fact", age).rules("audit facts"), rules, "{expires}");
    }
}

#[test]
fn a_scripts_mtime_says_nothing_about_its_freeze() {
    let sandbox = Sandbox::new();
    sandbox.script("facts/a.fact", &format!("echo '{}'", freeze("CHG1", &day(30)))).age("facts/a.fact", 400);
    assert_eq!(sandbox.verdict(), "frozen");
}

#[test]
fn the_register_is_worst_first() {
    let sandbox = Sandbox::with("a.fact", freeze("CHG1", &day(30)));
    sandbox.write("facts/b.fact", freeze("CHG2", "soon")).write("facts/c.fact", freeze("CHG3", &day(-2)));
    let register = sandbox.json("exemptions facts");
    assert_eq!(column(&register["exemptions"], "state"), ["expired", "stale", "active"]);
    assert_eq!(column(&register["exemptions"], "ticket"), ["CHG3", "CHG2", "CHG1"]);
}

#[test]
fn a_slip_in_the_path_or_the_scope_is_not_clear() {
    let sandbox = Sandbox::new();
    sandbox.write("etc/facts.d/exception.fact", freeze("CHG1", &day(30)));
    sandbox.run("guard etc").exits(3).on_stdout("holds a facts.d");
    sandbox.run("guard etc/facts.d --fact exceptoin").exits(3).on_stdout("there is `exception`");
    sandbox.run("guard etc/facts.d --fact exception.change_control").exits(1);
    sandbox.run("guard etc/facts.d --fact hold").exits(0).on_stdout("the fact `hold` does not exist");
    sandbox.run("exemptions typo").exits(3).on_stdout("typo does not exist").omits("clear");
    assert_eq!(sandbox.run("query @verdict:clear typo --format limit").exits(2).stdout, "!all\n");
}

#[test]
fn a_scope_or_a_path_as_a_play_would_write_it_is_not_clear() {
    let sandbox = Sandbox::with("exception.fact", freeze("CHG1", &day(9)));
    sandbox.run("guard facts --fact ansible_local.exception").exits(1);
    sandbox.run("guard facts --fact change_control").exits(3).on_stdout("but there is `exception`");
    sandbox.run("guard $UNSET/facts").exits(3).on_stdout("a variable in its path");
    sandbox.run("guard facts --custom-dir facts").exits(2);
    Sandbox::with("app.fact", r#"{"log": {"exception": "error"}}"#)
        .run("guard facts --fact exception")
        .exits(0);
}

#[test]
fn plain_data_hides_no_botched_freeze_beside_it() {
    let sandbox =
        Sandbox::with("a.fact", r#"{"exempted": true, "frozen_until": "2999-01-01", "ticket": "CHG1"}"#);
    assert_eq!(sandbox.policy("not_flags: [a.exempted]").verdict(), "unknown");
}

//! The age and the state of a hold, and what waits behind each exemption.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column, day, rows};
use crate::surveyor::{Host, clear, frozen, midnight, terms, unreachable};

/// Its file is rewritten before every survey.
fn held(host: Host, offset: i64, packages: &[(&str, &str)]) -> Host {
    let hold = |(package, comment): &(&str, &str)| json!({"package": package, "kind": "apt-pin", "path": "/etc/apt/preferences", "comment": comment, "written": midnight(offset)});
    host.with_packages(
        json!({"holds": packages.iter().map(hold).collect::<Value>(), "pending_security": ["toy"]}),
    )
}

#[test]
fn a_hold_keeps_its_age_until_a_survey_sees_it_gone() {
    let sandbox = Sandbox::new();
    sandbox.survey(-100, &[held(clear("db"), -100, &[("toy", ""), ("lifted", "")])]);
    sandbox.survey(-21, &[unreachable("db")]);
    assert_eq!(column(&sandbox.json("exemptions surveys")["holds"], "state"), ["unknown"; 2]);
    sandbox.survey(
        -14,
        &[clear("db").with_packages(json!({"unread": {"holds": "apt-cache did not answer in time"}}))],
    );
    sandbox.survey(-7, &[held(clear("db"), -7, &[("toy", ""), ("lifted", "")])]);
    sandbox.survey(0, &[held(clear("db"), 0, &[("toy", ""), ("new", "")])]);

    let register = sandbox.run("exemptions surveys --format json").exits(1).json();
    let fields = ["package", "state", "age_days"];
    assert_eq!(rows(&register["holds"], &fields), json!([["toy", "stale", 100], ["new", "active", 0]]));
    assert_eq!(register["clear"], json!(["db"]));
    assert_eq!(
        rows(&sandbox.json("history")["holds"], &fields),
        json!([["lifted", "lifted", 100], ["toy", "stale", 100], ["new", "active", 0]])
    );
    assert_eq!(
        rows(&sandbox.json("diff surveys")["changes"], &["change", "key"]),
        json!([["hold-added", "new"], ["hold-removed", "lifted"]])
    );
    assert_eq!(sandbox.rules("audit surveys"), ["stale-hold"]);
    sandbox.policy("expected_holds: ['to*']").run("audit surveys").exits(0);
}

#[test]
fn a_ticket_beside_a_hold_is_checked_like_any_other() {
    let sandbox = Sandbox::new();
    let holds = [
        ("closed", "see chg0004417."),
        ("open", "OPS-12: python3 breaks"),
        ("absent", "XY-1 is broken: INC912"),
        ("none", "CVE-2024-3094, utf8, v1.2"),
    ];
    sandbox
        .write("t.csv", "id,state\nCHG0004417,Closed\nOPS-12,Open\n")
        .survey(0, &[held(clear("db"), 0, &holds)]);
    let findings = &sandbox.json("audit surveys --tickets t.csv")["findings"];
    assert_eq!(
        rows(findings, &["rule", "key"]),
        json!([["ticket-unknown", "absent"], ["stale-hold", "closed"]])
    );
    assert_eq!(sandbox.run("exemptions surveys --format tickets").stdout, "CHG0004417\nINC912\nOPS-12\n");
}

#[test]
fn the_register_leads_with_what_keeps_the_most_updates_waiting_and_lists_a_shared_hold_once() {
    let sandbox = Sandbox::new();
    let mut hosts = vec![
        frozen("expired", terms("CHG1", -30, -9)).with_packages(json!({"pending_security": []})),
        frozen("exposed", terms("CHG2", -3, 9)).with_packages(json!({"pending_security": ["a", "b", "c"]})),
    ];
    hosts.extend(["a", "b", "c", "d", "e", "f", "g"].map(|host| held(clear(host), -200, &[("toy", "")])));
    sandbox.survey(0, &hosts);
    let text = sandbox.run("exemptions surveys").stdout;
    assert!(
        text.starts_with("Most dangerous: the active freeze under CHG2 on exposed, with 3 security updates"),
        "{text}"
    );
    assert_eq!((text.matches("toy").count(), text.matches("a, b, c, d, e and 2 more").count()), (1, 1));
    assert_eq!(sandbox.run("audit surveys").stdout.matches("[stale-hold]").count(), 1);
}

#[test]
fn the_most_dangerous_is_no_expected_hold_and_says_where_nothing_was_counted() {
    let sandbox = Sandbox::new();
    sandbox.survey(0, &[held(clear("a"), -200, &[("toy", "")]), frozen("uncounted", terms("CHG1", -3, 9))]);
    sandbox.run("exemptions surveys").on_stdout("behind it. More may wait on 1 exempt host with no count.");
    sandbox.policy("expected_holds: [toy]").run("exemptions surveys").omits("Most dangerous");
}

#[test]
fn a_log_with_no_upgrade_shows_that_the_last_was_before_it_began() {
    let sandbox = Sandbox::new();
    let hosts = [("old", -200), ("young", -5)]
        .map(|(host, since)| clear(host).with_packages(json!({"log_since": midnight(since)})));
    sandbox.survey(0, &hosts);
    assert_eq!(
        sandbox.run(&format!("query @last_patched<{} surveys", day(-90))).on_stderr("left out: young").stdout,
        "old\n"
    );
    for query in ["@last_patched<90d", "@pending_security>many", "@reboot_pending:maybe"] {
        sandbox.run(&format!("query {query} surveys")).exits(2).on_stderr("expected ");
    }
}

#[test]
fn what_is_not_known_of_a_patch_state_matches_no_query_and_accuses_nobody() {
    let sandbox = Sandbox::new();
    let state = |pending: Value, metadata: i64| json!({"pending_security": pending, "metadata_date": midnight(metadata), "last_patched": midnight(-100), "reboot_pending": metadata == -1});
    let hosts = [
        clear("behind").with_packages(state(json!(["toy"]), -60)),
        clear("current").with_packages(state(json!([]), -1)),
        clear("stale").with_packages(state(json!([]), -60)),
        frozen("frozen", terms("CHG1", -3, 9)).with_packages(state(json!(["toy"]), -2)),
        held(clear("held"), 0, &[("toy", "")]),
        clear("unread"),
    ];
    sandbox.survey(0, &hosts);
    for (query, expected) in [
        ("@pending_security:0", "current"),
        ("not @pending_security>0", "current"),
        ("@held:to*", "held"),
        ("not @held:*", "behind current stale frozen"),
        (&format!("@last_patched<{}", &midnight(-90)[..10]), "behind current stale frozen"),
        ("@reboot_pending:true", "current"),
    ] {
        assert_eq!(
            Vec::from_iter(sandbox.run_with(&["query", query, "surveys"]).stdout.lines()).join(" "),
            expected,
            "{query}"
        );
    }
    let audit = sandbox.json("audit surveys");
    assert_eq!(rows(&audit["findings"], &["host", "rule"]), json!([["behind", "unpatched-host"]]));
    assert!(audit["summary"]["not_checked"].as_array().unwrap().contains(&"unpatched-host".into()));
}

#[test]
fn a_past_day_has_the_holds_that_the_next_survey_shows_to_be_older() {
    let sandbox = Sandbox::new();
    sandbox.survey(-14, &[held(clear("db"), -30, &[("old", "")])]);
    sandbox.survey(-7, &[held(clear("db"), -12, &[("old", ""), ("new", "")])]);
    for (offset, packages) in [(-40, &[][..]), (-20, &["old"]), (-13, &["old"]), (-10, &["old", "new"])] {
        let register = sandbox.json(&format!("exemptions surveys --as-of {}", day(offset)));
        assert_eq!(column(&register["holds"], "package"), packages, "{offset}");
        let history = sandbox.json(&format!("history --until {}", day(offset)));
        assert_eq!(column(&history["holds"], "package"), packages, "{offset}");
    }
}

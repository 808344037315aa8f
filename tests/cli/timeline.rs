//! What the register, the audit and the history say of the time between surveys, and of evidence that is lost.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column, day, rows};
use crate::surveyor::{Host, clear, frozen, midnight, noon, terms, unreachable, with_text};

fn register_on(sandbox: &Sandbox, offset: i64) -> Value {
    sandbox.json(&format!("exemptions surveys --as-of {}", day(offset)))
}

#[test]
fn a_day_between_two_surveys_has_what_the_later_one_shows_of_it() {
    let sandbox = Sandbox::new();
    let thawed = clear("thawed").logged(-5, "thaw", "CHG2", json!({}));
    let brief = clear("brief").logged(-6, "freeze", "CHG4", json!({})).logged(-3, "thaw", "CHG4", json!({}));
    let before = [
        clear("new"),
        frozen("thawed", terms("CHG2", -20, 9)),
        frozen("edited", terms("CHG3", -20, 9)),
        clear("brief"),
    ];
    sandbox.survey(-7, &before);
    sandbox.survey(
        0,
        &[
            frozen("new", terms("CHG1", -5, 9)),
            thawed,
            clear("edited"),
            brief,
            frozen("joined", terms("CHG5", -4, 9)),
        ],
    );
    for (offset, expected) in [
        (-7, "CHG2 CHG3"),
        (-6, "CHG2 CHG3 CHG4"),
        (-4, "CHG1 CHG3 CHG4 CHG5"),
        (-1, "CHG1 CHG3 CHG5"),
        (0, "CHG1 CHG5"),
    ] {
        let mut tickets = column(&register_on(&sandbox, offset)["exemptions"], "ticket");
        tickets.sort();
        assert_eq!(tickets.join(" "), expected, "{offset}");
    }
}

#[test]
fn history_notices_a_freeze_that_goes_stale_between_surveys() {
    let sandbox = Sandbox::new();
    sandbox.survey(-5, &[frozen("old", terms("CHG1", -93, 9)), frozen("closed", terms("CHG2", -9, 9))]);
    sandbox.write("t.csv", "id,state\nCHG1,open\nCHG2,closed\n");
    assert_eq!(column(&sandbox.json("history --tickets t.csv")["periods"], "state"), ["stale", "stale"]);
    assert_eq!(column(&sandbox.json("history --where @state:stale")["periods"], "host"), ["old"]);
}

#[test]
fn a_policys_mark_has_the_age_that_the_surveys_show_even_if_the_policy_is_new() {
    let sandbox = Sandbox::new();
    for offset in (-196..=0).step_by(28) {
        sandbox.survey(offset, &[with_text("db", r#"{"stage": "hold"}"#)]);
    }
    sandbox.policy("marks: [{key: exception.stage, is: hold}]");
    assert_eq!(column(&sandbox.json("exemptions surveys")["exemptions"], "age_days"), ["196"]);
    assert_eq!(column(&sandbox.json("history")["periods"], "days"), ["196"]);
    sandbox.survey(0, &[with_text("db", r#"{"stage": "hold"}"#)]);
    sandbox.shell("ls surveys/* | head -n 7 | xargs rm");
    assert_eq!(column(&sandbox.json("exemptions surveys")["exemptions"], "age_days"), ["196"]);
}

#[test]
fn an_age_that_nothing_shows_is_null_and_not_checked() {
    let sandbox = Sandbox::new();
    sandbox.write("cache/db", r#"{"ansible_local": {"exception": {"frozen": true, "ticket": "CHG1"}}}"#);
    let register = sandbox.json("exemptions cache");
    assert_eq!(rows(&register["exemptions"], &["since", "age_days"]), json!([[null, null]]));
    for report in [register, sandbox.json("audit cache")] {
        assert!(report["summary"]["not_checked"].as_array().unwrap().contains(&"stale-freeze".into()));
    }
}

#[test]
fn an_edited_survey_is_unknown_or_a_gap() {
    for (place, from, to) in [
        (2, "true", "false"),
        (1, "true", "false"),
        (1, "fleet", "other"),
        (0, "fleet", "other"),
        (1, "{\"factsd", ""),
    ] {
        let sandbox = Sandbox::new();
        let paths = [-14, -7, 0].map(|offset| sandbox.survey(offset, &[frozen("db", terms("CHG1", -20, 9))]));
        let edit = |text: &str| {
            if text == "true" || text == "false" { format!("frozen\\\":{text}") } else { text.into() }
        };
        sandbox.write(&paths[place], sandbox.read(&paths[place]).replace(&edit(from), &edit(to)));
        if from.starts_with('{') {
            sandbox.age(&paths[place], 7);
        }
        for command in ["history", "exemptions", "audit"] {
            sandbox.run(&format!("{command} surveys")).exits(3).on_stdout(&paths[place]);
        }
        assert_eq!(column(&sandbox.json("history")["periods"], "ended"), ["null"]);
    }
}

#[test]
fn a_survey_that_was_removed_is_a_gap_unless_it_was_the_oldest() {
    for (place, code) in [(0, 0), (1, 3)] {
        let sandbox = Sandbox::new();
        let paths = [-6, -3, 0].map(|offset| sandbox.survey(offset, &[clear("db")]));
        sandbox.shell(&format!("rm {}", paths[place]));
        sandbox.run("history").exits(code);
        sandbox.run("audit surveys").exits(code);
    }
}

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
fn a_freeze_that_an_edit_lifted_or_replaced_may_have_been_late() {
    let sandbox = Sandbox::new();
    sandbox.survey(-7, &["lifted", "replaced"].map(|host| frozen(host, terms("CHG1", -20, -6))));
    sandbox.survey(0, &[clear("lifted"), frozen("replaced", terms("CHG2", -7, 9))]);
    let history = sandbox.json("history");
    assert_eq!(
        rows(&history["periods"], &["days_late_at_least", "days_late"]),
        json!([[0, 6], [0, 6], [null, null]])
    );
    assert_eq!(history["time_to_lift"]["perhaps_late"], 2);
}

#[test]
fn a_blackout_ends_at_its_own_end_and_is_never_late() {
    let sandbox = Sandbox::new();
    let fact = json!({"blackouts": {"launch": {"start": noon(-9), "end": noon(-4)}}}).to_string();
    sandbox.survey(-7, &[with_text("db", &fact)]);
    for _ in 0..2 {
        let periods = &sandbox.json("history")["periods"];
        assert_eq!(
            rows(periods, &["ended", "ended_from", "days_late"]),
            json!([[noon(-4), "expires", null]])
        );
        assert_eq!(
            [-5, -3].map(|offset| register_on(&sandbox, offset)["clear"].clone()),
            [json!([]), json!(["db"])]
        );
        sandbox.survey(0, &[with_text("db", &fact)]);
    }
}

#[test]
fn a_mistyped_flag_does_not_lose_the_hosts_last_exemptions() {
    for text in [r#"{"change_control": {"frozn": true}}"#, r#"{"change_control": {"frozen": "maybe"}}"#] {
        let sandbox = Sandbox::new();
        sandbox.survey(-14, &[frozen("db", terms("CHG1", -20, 9))]);
        sandbox.survey(-7, &[with_text("db", text)]);
        sandbox.survey(0, &[with_text("db", text)]);
        let unknown = &sandbox.json("exemptions surveys")["unknown"][0];
        assert_eq!(
            rows(&unknown["last_exemptions"], &["ticket", "age_days"]),
            json!([["CHG1", column(&sandbox.json("history")["periods"], "days")[0].parse::<i64>().unwrap()]])
        );
        assert_eq!(unknown["last_seen"], midnight(-14));
    }
}

#[test]
fn a_host_that_leaves_while_frozen_is_listed_and_every_gap_ends_when_its_host_leaves() {
    let sandbox = Sandbox::new();
    sandbox.survey(-21, &[clear("web"), clear("retired"), frozen("db", terms("CHG1", -30, 9))]);
    sandbox.survey(-14, &[clear("web"), unreachable("retired"), unreachable("db")]);
    sandbox.survey(-7, &[clear("web")]);
    let newest = sandbox.survey(0, &[clear("web")]);
    for source in ["surveys", &newest] {
        let register = sandbox
            .run(&format!("exemptions {source} --format json"))
            .exits(3)
            .on_stdout("while frozen")
            .json();
        assert_eq!(column(&register["unknown"], "host"), ["db"]);
        assert_eq!(column(&register["unknown"][0]["last_exemptions"], "ticket"), ["CHG1"]);
    }
    assert_eq!(
        rows(&sandbox.json("history")["gaps"], &["kind", "host", "to"]),
        json!([["removed", "db", midnight(-7)], ["not-seen", "retired", midnight(-7)]])
    );
    sandbox.run("exemptions surveys --max-age 5d").exits(0);
}

#[test]
fn a_stray_fact_does_not_hide_a_folder_of_surveys() {
    let sandbox = Sandbox::new();
    sandbox.survey(0, &[frozen("db", terms("CHG1", -3, 9))]);
    assert_eq!(
        column(&sandbox.write("surveys/a.fact", "{}").json("exemptions surveys")["exemptions"], "host"),
        ["db"]
    );
}

#[test]
fn a_survey_is_read_gzipped_and_through_a_pipe() {
    let sandbox = Sandbox::new();
    sandbox.survey(-7, &[clear("db")]);
    let newest = sandbox.survey(0, &[frozen("db", terms("CHG1", -3, 9))]);
    let answers = || {
        ["exemptions", "history"].map(|command| {
            sandbox.run(&format!("{command} surveys --format tickets")).exits(0).stdout.clone()
        })
    };
    let (plain, hash) = (answers(), sandbox.json("verify")["newest"]["sha256"].clone());
    sandbox.shell("gzip surveys/*").exits(0);
    assert_eq!(answers(), plain);
    assert_eq!(sandbox.run("verify --format json").exits(0).json()["newest"]["sha256"], hash);
    for line in [
        "gzip -dc {}.gz | $FACTSD exemptions /dev/stdin",
        "cat {}.gz | $FACTSD exemptions -",
        "cat {}.gz | $FACTSD history -",
    ] {
        assert_eq!(
            sandbox.shell(&format!("{} --format tickets", line.replace("{}", &newest))).exits(0).stdout,
            "CHG1\n"
        );
    }
    sandbox.survey(0, &[clear("db")]);
    sandbox.run("verify").exits(0).omits("Not chained");
}

#[test]
fn surveys_that_ran_together_give_each_hosts_newest_record_and_stay_chained() {
    let at = |time: &str| format!("{}T{time}:00Z", day(-1));
    let sandbox = Sandbox::new();
    sandbox.survey(-7, &[clear("a"), clear("b"), clear("both")]);
    // The one that started later finishes first.
    sandbox.survey_of(
        "hosts",
        [at("01:10"), at("01:20")],
        &[clear("b"), frozen("both", terms("CHG2", -3, 9))],
        &["a"],
    );
    sandbox.survey_of(
        "hosts",
        [at("01:00"), at("01:30")],
        &[frozen("a", terms("CHG1", -3, 9)), clear("both")],
        &["b"],
    );
    let register = sandbox.run("exemptions surveys --format json").exits(0).json();
    assert_eq!(
        (column(&register["exemptions"], "host"), &register["clear"]),
        (vec!["both".into(), "a".into()], &json!(["b"]))
    );
    assert_eq!(
        column(&sandbox.run("history --format json").exits(0).json()["periods"], "state"),
        ["active"; 2]
    );
    sandbox.survey(0, &[clear("a"), clear("b"), clear("both")]);
    sandbox.run("verify").exits(0).omits("Not chained");
}

#[test]
fn two_inventories_in_one_folder_keep_their_hosts_and_a_shared_name_is_reported() {
    let sandbox = Sandbox::new();
    let prod = [frozen("db", terms("CHG1", -9, 9)), frozen("p1", terms("CHG2", -9, 9))];
    sandbox.survey_of("prod", [midnight(-2), midnight(-2)], &prod, &[]);
    sandbox.survey_of("staging", [midnight(-1), midnight(-1)], &[clear("db"), clear("s1")], &[]);
    let register = sandbox
        .run("exemptions surveys --format json")
        .exits(3)
        .on_stderr("prod and staging share 1 host name (db)")
        .json();
    assert_eq!(
        (column(&register["exemptions"], "host"), &register["clear"]),
        (vec!["p1".into()], &json!(["s1"]))
    );
    assert_eq!(column(&register["unknown"][0]["last_exemptions"], "ticket"), ["CHG1"]);
    let history = sandbox.run("history --format json").on_stderr("prod and staging").json();
    assert_eq!(column(&history["periods"], "state"), ["unknown", "active"]);
}

#[test]
fn an_unknown_verdict_gives_exit_code_3_whatever_causes_it() {
    let sandbox = Sandbox::with("a.fact", "{}");
    sandbox.survey(0, &[clear("db")]);
    sandbox.policy("calendar: [{reason: launch, starts: '2020-01-01', expires: 03/04/2999}]");
    sandbox.run("audit facts").exits(3).on_stdout("calendar");
    sandbox.run("audit surveys").exits(3).on_stdout("calendar");
    sandbox
        .policy("severity: {unparsable: off}")
        .write("facts/exception.fact", "{")
        .run("audit facts")
        .exits(3);
}

#[test]
fn a_long_reason_is_cut_in_a_table_and_whole_in_data() {
    let sandbox = Sandbox::new();
    let mut long = terms("CHG1", -3, 9);
    long["reason"] = "x".repeat(50_000).into();
    sandbox.survey(0, &[frozen("a", long), frozen("b", terms("CHG2", -3, 9))]);
    for command in ["exemptions", "history"] {
        for (format, is_cut) in [("text", true), ("markdown", true), ("csv", false), ("json", false)] {
            let output = sandbox.run(&format!("{command} surveys --format {format}")).stdout;
            assert_eq!(output.len() < 12_000, is_cut, "{command} as {format}");
        }
    }
}

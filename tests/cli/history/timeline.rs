//! What the register, the audit and the history say of the time between surveys, and of evidence that is lost.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column, day, rows};
use crate::surveyor::{clear, frozen, midnight, noon, terms, unreachable, with_text};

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
        assert_eq!(rows(&unknown["last_exemptions"], &["ticket", "since"]), json!([["CHG1", noon(-20)]]));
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
fn an_override_between_two_surveys_is_in_the_register_and_the_audit() {
    let sandbox = Sandbox::new();
    let host = frozen("db", terms("CHG1", -20, 9));
    sandbox.survey(-7, std::slice::from_ref(&host));
    sandbox.survey(
        0,
        &[host.logged(-4, "override", "INC1", json!({"reason": "hotfix", "expires": midnight(-3)}))],
    );
    let as_of = format!("--as-of {}T13:00:00Z", day(-4));
    assert_eq!(
        column(&sandbox.json(&format!("exemptions surveys {as_of}"))["overrides"], "ticket"),
        ["INC1"]
    );
    assert_eq!(sandbox.rules(&format!("audit surveys {as_of}")), ["overridden-freeze"]);
}

#[test]
fn what_a_survey_carries_is_worked_out_again_if_it_is_damaged() {
    let sandbox = Sandbox::new();
    let undated = |host| with_text(host, r#"{"frozen": true}"#);
    sandbox.survey(-28, &[undated("db"), undated("down")]);
    let newest = sandbox.survey(0, &[undated("db"), unreachable("down")]);
    sandbox.write(&newest, sandbox.read(&newest).replace(r#""is_hidden":false"#, r#""is_hidden":0"#));
    let register = sandbox.json("exemptions surveys");
    for freezes in [&register["exemptions"], &register["unknown"][0]["last_exemptions"]] {
        assert_eq!(column(freezes, "age_days"), ["28"]);
    }
}

#[test]
fn a_directory_counts_over_a_survey_from_a_clock_that_is_ahead() {
    let sandbox = Sandbox::new();
    let soon = (jiff::Timestamp::now() + jiff::SignedDuration::from_mins(5)).to_string();
    sandbox.survey_of("hosts", [soon.clone(), soon], &[clear("db")], &[]);
    sandbox.write("db/exception.fact", r#"{"frozen": true}"#);
    assert_eq!(column(&sandbox.json("exemptions surveys db")["exemptions"], "host"), ["db"]);
}

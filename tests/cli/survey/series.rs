//! Which surveys of a folder count.

use serde_json::json;

use crate::sandbox::{Sandbox, column, day};
use crate::surveyor::{clear, frozen, midnight, terms};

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

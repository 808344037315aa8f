//! Which surveys of a folder count.

use serde_json::json;

use crate::sandbox::{Sandbox, column, day, rows};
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

#[test]
fn two_folders_in_use_are_two_inventories_even_under_one_name() {
    let sandbox = Sandbox::new();
    for (folder, hosts) in [
        ("prod", [frozen("db", terms("CHG1", -9, 9)), frozen("p1", terms("CHG2", -9, 9))]),
        ("stage", [clear("db"), clear("s1")]),
    ] {
        for offset in [-8, -2] {
            sandbox.survey(offset + i64::from(folder == "stage"), &hosts);
        }
        sandbox.shell(&format!("mv surveys {folder}"));
    }
    let register =
        sandbox.run("exemptions prod stage --format json").on_stderr("prod/hosts and stage/hosts").json();
    assert_eq!(
        (column(&register["unknown"], "host"), &register["clear"]),
        (vec!["db".into()], &json!(["s1"]))
    );
    let history = sandbox.json("history prod stage");
    assert_eq!(
        (column(&history["periods"], "state"), column(&history["gaps"], "host")),
        (vec!["unknown".into(), "active".into()], vec!["db".into(); 2])
    );
}

#[test]
fn an_archive_and_its_folder_are_one_series() {
    let sandbox = Sandbox::new();
    let paths =
        [-21, -14, -7, 0].map(|offset| sandbox.survey(offset, &[frozen("db", terms("CHG1", -30, 9))]));
    sandbox.shell(&format!("mkdir archive; mv {} {} archive", paths[0], paths[1]));
    assert_eq!(sandbox.run("history archive surveys").exits(0).on_stdout("in 4 surveys").stderr, "");
}

#[test]
fn a_host_leaves_its_own_inventory_whatever_other_inventories_the_folder_has() {
    let sandbox = Sandbox::new();
    let on = |offset, inventory, hosts: &[_]| {
        sandbox.survey_of(inventory, [midnight(offset), midnight(offset)], hosts, &[])
    };
    on(-4, "p", &[clear("p1")]);
    on(-3, "q", &[clear("q1"), clear("retired"), frozen("removed", terms("CHG1", -9, 9))]);
    on(-1, "q", &[clear("q1")]);
    let register = sandbox.run("exemptions surveys --format json").on_stdout("while frozen").json();
    assert_eq!(
        (column(&register["unknown"], "host"), &register["exemptions"]),
        (vec!["removed".into()], &json!([]))
    );
}

#[test]
fn the_hosts_of_an_inventory_that_was_renamed_leave_after_a_month() {
    let sandbox = Sandbox::new();
    sandbox.survey(-35, &[clear("db"), clear("retired")]);
    for (offset, code) in [(-28, 0), (-21, 3), (-14, 3), (-7, 3), (0, 0)] {
        sandbox.survey_of("renamed", [midnight(offset), midnight(offset)], &[clear("db")], &[]);
        sandbox.run(&format!("exemptions surveys --as-of {}", midnight(offset))).exits(code);
    }
    assert_eq!(rows(&sandbox.json("history")["gaps"], &["host", "to"]), json!([["retired", midnight(0)]]));
}

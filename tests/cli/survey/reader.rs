//! Surveys of every format open whole, however they are kept, and a damaged line costs one host.

use serde_json::json;

use crate::sandbox::{Sandbox, column, rows};
use crate::surveyor::{SURVEY_1, clear, frozen, terms, unreachable};

#[test]
fn a_stored_survey_still_opens_whole_and_is_judged_anew() {
    let sandbox = Sandbox::for_samples();
    sandbox.write("old.jsonl", SURVEY_1);
    let register = sandbox.json("exemptions old.jsonl --as-of 2027-01-05");
    assert_eq!(column(&register["exemptions"], "ticket"), ["CHG0004417", "F1"]);
    assert_eq!(register["exemptions"][0]["since"], "2026-11-01T00:00:00Z");
    assert_eq!(column(&register["unknown"], "host"), ["broken", "down"]);
    let expected = "ignored-file not-runnable script-failed script-timeout string-boolean unowned-file unparsable unreadable unreadable writable-by-others";
    assert_eq!(sandbox.rules("audit old.jsonl --as-of 2026-12-26").join(" "), expected);
    assert_eq!(
        column(&sandbox.json("exemptions old.jsonl --as-of 2028-01-01")["exemptions"], "state"),
        ["expired", "expired"]
    );
}

#[test]
fn a_stored_survey_of_format_2_still_opens_whole() {
    let register = Sandbox::for_samples()
        .shell("$FACTSD exemptions $FORMATS/survey-2.jsonl --as-of 2027-01-05T13:00Z --format json")
        .json();
    let mut tickets = column(&register["exemptions"], "ticket");
    tickets.sort();
    assert_eq!(tickets, ["CHG0004417", "CHG0004502", "CHG0004600", "CHG0004700"]);
    assert_eq!(
        column(&register["exemptions"], "source").iter().filter(|source| *source == "inventory").count(),
        2
    );
    assert_eq!(column(&register["overrides"], "host"), ["db"]);
}

#[test]
fn a_damaged_line_costs_one_host_and_a_cut_survey_is_not_whole() {
    let sandbox = Sandbox::for_samples();
    let unknown =
        |text: String| column(&sandbox.write("s.jsonl", text).json("exemptions s.jsonl")["unknown"], "host");
    assert_eq!(unknown(SURVEY_1.replace(r#"{"host":"web""#, r#"{"ho#"#)), ["broken", "down", "web"]);
    assert_eq!(unknown(SURVEY_1.replace(r#"{"host":"web""#, r#"{"host":"wxb""#)), ["broken", "down", "web"]);
    assert_eq!(unknown(SURVEY_1.replace(r#"{"roster""#, "{")), ["broken", "down"]);
    assert_eq!(unknown(SURVEY_1.lines().take(3).collect::<Vec<_>>().join("\n")).len(), 4);
    assert_eq!(unknown(SURVEY_1.lines().next().unwrap().into()), ["(5 unnamed)"]);
    sandbox
        .write("s.jsonl", SURVEY_1.replace(r#"survey":1"#, r#"survey":4"#))
        .run("audit s.jsonl")
        .exits(2)
        .on_stderr("newer factsd");
    sandbox
        .write("folder/a.jsonl", SURVEY_1)
        .write("folder/b.jsonl", "{")
        .run("audit folder")
        .exits(2)
        .on_stderr("b.jsonl:1");
}

#[test]
fn stored_surveys_of_format_3_still_open_whole_together_and_alone() {
    let sandbox = Sandbox::for_samples();
    let json = |line: &str| sandbox.shell(&format!("$FACTSD {line} --format json")).json();
    sandbox.shell("$FACTSD verify $FORMATS/chain-3").exits(0);
    for source in ["$FORMATS/chain-3", "$FORMATS/chain-3/survey-20261215*"] {
        let register = json(&format!("exemptions {source} --as-of 2026-12-16"));
        let expected = json!([
            ["db", "CHG0004502", "2026-11-20T09:00:00Z"],
            ["web", "CHG0004600", "2026-12-01T02:00:00Z"]
        ]);
        assert_eq!(rows(&register["exemptions"], &["host", "ticket", "since"]), expected);
        assert_eq!(column(&register["unknown"][0]["last_exemptions"], "ticket"), ["CHG0004700"]);
        assert_eq!(
            rows(&register["holds"], &["package", "since", "pending_security"]),
            json!([["openssl", "2026-11-02T03:10:00Z", 1]])
        );
        assert_eq!(
            column(&json(&format!("audit {source} --as-of 2026-12-16"))["findings"], "rule")[0],
            "changed-while-frozen"
        );
    }
    let history = json("history $FORMATS/chain-3 --until 2026-12-16");
    assert_eq!(column(&history["periods"], "state"), ["renewed", "active", "unknown", "active"]);
    assert_eq!(column(&history["overrides"], "ticket"), ["INC0000912"]);
}

#[test]
fn older_formats_pass_their_past_on_to_format_3_in_one_folder() {
    let sandbox = Sandbox::for_samples();
    sandbox.shell("mkdir surveys; cp $FORMATS/chain-2/* surveys").exits(0);
    sandbox.write("surveys/first.jsonl", SURVEY_1.replace("2026-12-25", "2026-06-25"));
    let unknown = |sandbox: &Sandbox| {
        let mut hosts = sandbox.json("exemptions surveys")["unknown"].as_array().unwrap().clone();
        hosts.retain(|host| host["host"] == "db");
        rows(&hosts[0]["last_exemptions"], &["ticket", "since"])
    };
    let before = unknown(&sandbox);
    sandbox.survey(0, &[unreachable("db")]);
    assert_eq!((unknown(&sandbox), &before[0][0]), (before.clone(), &json!("CHG0004417")));
    sandbox.shell("ls surveys/* -t | tail -n +2 | xargs rm").exits(0);
    assert_eq!(unknown(&sandbox), before);
}

#[test]
fn two_surveys_in_one_file_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.survey(-7, &[clear("db")]);
    sandbox.survey(0, &[frozen("db", terms("CHG1", -3, -1))]);
    sandbox.shell("cat surveys/* >both.jsonl");
    for command in ["audit", "exemptions", "history"] {
        let run = sandbox.run(&format!("{command} both.jsonl --format json"));
        assert_eq!(run.exits(2).on_stderr("more than one survey").stdout, "");
    }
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

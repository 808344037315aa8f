//! `freeze` and `thaw`.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, day};

const FREEZE: &str = "freeze facts --ticket CHG1 --reason move --for 14d";

fn written(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read("facts/exception.fact")).unwrap()
}

#[test]
fn a_freeze_is_typed_whole_and_world_readable_whatever_the_umask() {
    let sandbox = Sandbox::new();
    sandbox
        .shell(
            "umask 077; SUDO_USER=oncall $FACTSD freeze new/facts --ticket CHG1 --reason 'a \"b\"' --for 14d",
        )
        .exits(0);
    let record = &sandbox.run("collect new/facts").json()["exception"]["change_control"];
    assert_eq!(
        [&record["frozen"], &record["owner"], &record["expires"]],
        [&json!(true), &json!("oncall"), &json!(day(14))]
    );
    assert_eq!(
        ["new", "new/facts", "new/facts/exception.fact"].map(|name| sandbox.mode(name)),
        [0o755, 0o755, 0o644]
    );
    sandbox.run("audit new/facts").exits(0);
}

#[test]
fn extending_keeps_the_start_the_other_keys_and_the_comments() {
    let sandbox = Sandbox::with(
        "exception.fact",
        "# by hand\n[change_control]\nfrozen = yes\nchange = CHG1\nuntil = 2001-01-01\ncab = b\n[rack]\nrow = 2\n",
    );
    sandbox.age("facts/exception.fact", 30).run(FREEZE).exits(0);
    let first = written(&sandbox);
    assert!(first["change_control"]["since"].as_str().unwrap().starts_with(&day(-30)));
    assert_eq!(
        [&first["rack"]["row"], &first["change_control"]["cab"], &first["_comments"][0]],
        ["2", "b", "# by hand"]
    );
    assert!(first["change_control"]["until"].is_null());

    sandbox.run(FREEZE).on_stdout("already frozen");
    sandbox.run("freeze facts --ticket CHG2 --replaces CHG1 --reason more --for 50d").exits(0);
    assert_eq!(written(&sandbox)["change_control"]["since"], first["change_control"]["since"]);
    sandbox.run("freeze facts --ticket CHG2 --reason more --for 70d").exits(2).on_stderr("freeze-too-long");
}

#[test]
fn what_the_audit_would_flag_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.policy("ticket_pattern: 'CHG\\d+'");
    for (flags, cause) in [
        ("--ticket CHG1 --until 2001-01-01", "expired-freeze"),
        ("--ticket CHG1 --until 03/04/2999", "not a clear date"),
        ("--ticket CHG1 --for 1y", "freeze-too-long"),
        ("--ticket TBD --for 1d", "incomplete-freeze"),
        ("--ticket 4417 --for 1d", "does not match"),
    ] {
        sandbox.run(&format!("freeze facts --reason move {flags}")).exits(2).on_stderr(cause);
    }
    assert!(!sandbox.path("facts/exception.fact").exists());
}

#[test]
fn a_script_or_a_broken_file_is_never_overwritten() {
    for (text, mode) in [
        ("#!/bin/sh\necho {}", 0o755),
        ("#!/bin/sh\n", 0o644),
        ("{,}", 0o644),
        ("[1]", 0o644),
        (r#"{"a": 1, "a": 2}"#, 0o644),
    ] {
        let sandbox = Sandbox::with("exception.fact", text);
        sandbox
            .chmod("facts/exception.fact", mode)
            .run(FREEZE)
            .exits(2)
            .on_stderr("exception.fact is left as it was");
        sandbox.run("thaw facts").exits(2);
        assert_eq!(sandbox.read("facts/exception.fact"), text);
    }
}

#[test]
fn thaw_fails_while_the_host_is_still_not_clear() {
    let sandbox = Sandbox::with("other.fact", r#"{"frozen": true}"#);
    sandbox.run(FREEZE);
    sandbox.run("thaw facts").exits(1).on_stdout("frozen: do not change");
    assert_eq!(written(&sandbox), json!({"change_control": {"frozen": false}}));
    sandbox.write("facts/other.fact", "{}").run("thaw facts").exits(0);
}

#[test]
fn a_stored_freeze_file_still_opens_whole() {
    let sandbox = Sandbox::with("exception.fact", include_str!("../../../formats/freeze-1.fact"));
    let row = &sandbox.json("guard facts --as-of 2027-01-05")["exemptions"][0];
    assert_eq!(
        [&row["state"], &row["ticket"], &row["owner"], &row["since"]],
        ["active", "CHG0004417", "storage", "2026-12-01T09:00:00Z"]
    );
}

#[test]
fn a_freeze_that_is_out_of_reach_or_hidden_by_the_policy_is_named() {
    let sandbox = Sandbox::with("exception.fact", r#"{"frozen": true}"#);
    sandbox
        .run("thaw facts")
        .exits(1)
        .on_stderr("`exception.frozen` is not the `frozen` of `change_control`");
    sandbox
        .policy("facts: [patch]")
        .run("freeze facts --ticket CHG3 --reason c --for 1d")
        .exits(2)
        .on_stderr("would not see");
}

//! The content, script and ownership rules, and how findings are shown.

use crate::sandbox::{Sandbox, column};

#[test]
fn a_finding_shows_its_place_its_reason_and_its_remedy() {
    let run = Sandbox::with("app.fact", "{\n  \"enabled\": \"no\"\n}\n").run("audit facts");
    let expected = "\
warning[string-boolean]: `app.enabled` is the string \"no\", not a boolean
 --> facts/app.fact:2:14
  |
2 |   \"enabled\": \"no\"
  |              ^^^^
  |
  = why: any text is true in Jinja, even \"false\", and ansible-core 2.19 and later refuse it as a condition
  = help: write `false` without quotes
";
    run.exits(1).on_stdout(expected).on_stdout("1 warning in 1 fact.");
}

#[test]
fn unparsable_names_the_cause() {
    for (text, cause, line) in [
        ("{\n\"a\": 1,\n}", "trailing comma", 2),
        ("\u{feff}{}", "BOM", 1),
        ("a: 1\nb:\n  - 2\n", "YAML", 1),
        ("# why\na = 1\n", "no `[section]`", 2),
        ("[a]\nb = 1\nc = 5%\n", "`%`", 3),
        ("[a]\nfrozen\n", "neither", 2),
        ("{'a': 1}", "single quotes", 1),
        ("{\"a\": True}", "Python's", 1),
        ("{\"a\": 1\n\"b\": 2}", "lacks a comma", 2),
        ("{\"a\": {{ b }}}", "Jinja", 1),
        ("{\"a\": [1, 2", "cut short", 1),
        ("# managed\n{\"a\": 1}", "before the JSON", 1),
        ("[1, 2,]", "as an INI section", 1),
        ("{\0}\0", "UTF-16", 1),
    ] {
        let findings = &Sandbox::with("a.fact", text).json("audit facts")["findings"];
        assert_eq!(column(findings, "rule"), ["unparsable"], "{text}");
        assert!(
            column(findings, "message")[0].contains(cause) && findings[0]["line"] == line,
            "{text}: {findings}"
        );
    }
}

#[test]
fn hyphens_in_data_give_one_note_and_in_names_a_warning_each() {
    for (text, severities) in [
        (r#"{"build-id": 1, "app-name": "x"}"#, vec!["warning", "warning"]),
        (r#"{"packages": {"openssh-server": "9", "ca-certificates": "2"}}"#, vec!["note"]),
        (r#"{"a-b": "1.2", "c-d": "3.4-1", "e": "5.0"}"#, vec!["note"]),
        (r#"{"/var/my-app": 1, "2027-01-01": 2}"#, vec!["note"]),
        (r#"[{"disk-id": 1}, {"disk-id": 2}]"#, vec!["warning"]),
        (r#"{"name": "my-app"}"#, vec![]),
    ] {
        assert_eq!(
            column(&Sandbox::with("a.fact", text).json("audit facts")["findings"], "severity"),
            severities,
            "{text}"
        );
    }
}

#[test]
fn string_booleans_are_errors_only_on_flags() {
    for (text, severities) in [
        (r#"{"frozen": "No"}"#, vec!["error"]),
        (r#"{"frozen": "0"}"#, vec!["error"]),
        (r#"{"debug": "OFF"}"#, vec!["warning"]),
        (r#"{"count": "1", "country": "NO", "answers": ["yes", "no"]}"#, vec![]),
        ("[DEFAULT]\ndebug = on\n[a]\n[b]\n", vec!["warning"]),
    ] {
        assert_eq!(
            column(&Sandbox::with("a.fact", text).json("audit facts")["findings"], "severity"),
            severities,
            "{text}"
        );
    }
}

#[test]
fn a_writable_place_on_the_way_is_reported_and_its_script_is_not_run() {
    for (place, mode) in [("real/a.fact", 0o757), ("real", 0o777), ("top/facts", 0o777), ("top", 0o777)] {
        let sandbox = Sandbox::new();
        sandbox
            .script("real/a.fact", "touch ran; echo {}")
            .write("top/facts/README", "")
            .link("top/facts/a.fact", "../../real/a.fact");
        sandbox.chmod(place, mode);
        assert_eq!(sandbox.rules("audit top/facts"), ["writable-by-others"], "{place}");
        sandbox.run("guard top/facts").exits(3).on_stdout("was not run");
        assert!(!sandbox.path("ran").exists());
    }
}

#[test]
fn a_sticky_parent_is_safe() {
    let sandbox = Sandbox::new();
    sandbox.script("top/facts/a.fact", "echo {}").chmod("top", 0o1777).run("audit top/facts").exits(0);
}

#[test]
fn private_files_and_slow_scripts_are_warned_about() {
    let sandbox = Sandbox::with("a.fact", "{}");
    sandbox
        .chmod("facts/a.fact", 0o640)
        .script("facts/b.fact", "sleep 1.1; echo {}")
        .chmod("facts/b.fact", 0o744);
    assert_eq!(sandbox.rules("audit facts"), ["not-world-readable", "not-world-readable", "slow-script"]);
}

#[test]
fn exit_codes_follow_fail_on_and_what_was_seen() {
    let sandbox = Sandbox::with("a.fact", r#"{"keys": 1}"#);
    sandbox.run("audit facts").exits(0);
    sandbox.run("audit facts --fail-on note").exits(1);
    sandbox.write("facts/b.fact", "{").run("audit facts --fail-on never").exits(0);
    sandbox.run("audit nowhere").exits(3).on_stdout("nowhere does not exist");
    sandbox.run("audit facts --fail-on sometimes").exits(2);
    assert_eq!(sandbox.shell("($FACTSD audit facts; echo $? >&2) | true").stderr, "1\n");
}

#[test]
fn a_terminal_escape_in_a_name_or_a_value_is_spelt_out() {
    let sandbox = Sandbox::with(
        "a\x1b[2J.fact",
        "[s]\nfrozen = true\nticket = \x1b]0;x\x07\u{9b}\u{202e}\nexpires = \x1b[1m",
    );
    for command in ["audit", "guard", "exemptions", "collect"] {
        let run = sandbox.shell(&format!(
            "CLICOLOR_FORCE=1 $FACTSD {command} facts; $FACTSD {command} facts --format json"
        ));
        run.omits("\x1b[2J").omits("\x1b]").omits("\u{9b}").omits("\u{202e}").on_stdout("1b");
    }
}

#[test]
fn every_rule_is_explained() {
    let sandbox = Sandbox::new();
    for rule in column(&sandbox.json("explain")["rules"], "rule") {
        sandbox.run(&format!("explain {rule}")).exits(0).on_stdout("How to mend it");
    }
    sandbox.run("explain stale-freez").exits(2).on_stderr("did you mean `stale-freeze`?");
}

//! Hosts that hold the same text share its reading, and still each get their own answer.

use crate::sandbox::{Sandbox, column};
use crate::surveyor::with_text;

const TEXT: &str = r#"{"frozen": false, "pinned": true, "ticket": "CHG1"}"#;

fn names() -> Vec<&'static str> {
    (0..40).map(|number| &*format!("h{number:02}").leak()).collect()
}

#[test]
fn a_shared_text_is_judged_under_each_hosts_own_policy() {
    let sandbox = Sandbox::new();
    sandbox.policy("hierarchy: ['%{host}']\ndatadir: data").write("data/h30.yml", "flags: [pinned]");
    sandbox.survey(0, &Vec::from_iter(names().into_iter().map(|name| with_text(name, TEXT))));
    assert_eq!(column(&sandbox.json("exemptions surveys")["exemptions"], "host"), ["h30"]);
}

#[test]
fn an_edit_of_a_shared_text_is_seen() {
    let sandbox = Sandbox::new();
    let survey = sandbox.survey(0, &Vec::from_iter(names().into_iter().map(|name| with_text(name, TEXT))));
    let edit = |line: &str| {
        if line.contains(r#""host":"h30""#) { line.replace("CHG1", "CHG2") } else { line.into() }
    };
    sandbox.write(&survey, Vec::from_iter(sandbox.read(&survey).lines().map(edit)).join("\n"));
    assert_eq!(column(&sandbox.json("exemptions surveys")["unknown"], "host"), ["h30"]);
}

#[test]
fn every_host_of_a_cache_gets_the_findings_of_a_shared_text() {
    let facts = r#"{"app": {"build-id": 7}, "exception": {"frozen": true}}"#;
    let sandbox = Sandbox::with_cache(&Vec::from_iter(names().into_iter().map(|name| (name, facts))));
    let count = |rule| {
        column(&sandbox.json("audit cache")["findings"], "rule").iter().filter(|found| *found == rule).count()
    };
    assert_eq!((count("hyphenated-key"), count("incomplete-freeze")), (40, 40));
}

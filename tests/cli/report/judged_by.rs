//! What a report says that it was judged by.

use crate::sandbox::{Sandbox, column};
use crate::surveyor::{sha256, three_weeks};

#[test]
fn every_report_names_its_sources_and_what_the_policy_turned_off() {
    let (sandbox, [.., newest]) = three_weeks();
    sandbox.policy("not_flags: [exception]\nseverity: {stale-freeze: off}").write("t.csv", "id,state\n");
    let wanted = [sha256(sandbox.read(&newest)), sha256(sandbox.read("factsd.yml")), sha256("id,state\n")];
    let mut lacking = Vec::new();
    for (command, formats) in [
        ("audit", "text json sarif junit html prometheus"),
        ("exemptions", "text json csv markdown"),
        ("history", "text json markdown"),
        ("diff", "text json markdown"),
    ] {
        for format in formats.split(' ') {
            let report = sandbox.run(&format!("{command} surveys --tickets t.csv --format {format}")).stdout;
            for word in wanted.iter().map(String::as_str).chain(["not_flags", "stale-freeze", "max_age"]) {
                if !report.contains(word) {
                    lacking.push(format!("{command} as {format}: {word}"));
                }
            }
        }
    }
    assert_eq!(lacking, [""; 0]);
    sandbox.write("facts/a.fact", "{}");
    for line in ["audit facts", "lint facts", "lint facts --format github"] {
        sandbox.run(line).on_stdout(r#"not_flags: ["exception"]"#);
    }
}

#[test]
fn a_directorys_hash_can_be_made_again_with_sha256sum() {
    let sandbox = Sandbox::with("a.fact", "{}");
    sandbox.write("facts/b.fact", "[]").write("cache/a", r#"{"ansible_local": {}}"#).write("cache/b", "{");
    for source in ["facts", "cache"] {
        let report = sandbox.json(&format!("audit {source}"));
        let sha256 = column(&report["summary"]["judged_by"]["sources"], "sha256").concat();
        assert_eq!(
            sandbox.shell(&format!("cd {source} && sha256sum * | sha256sum")).stdout,
            format!("{sha256}  -\n")
        );
    }
}

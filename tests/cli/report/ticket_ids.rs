//! `--format tickets`.

use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn ticket_ids_are_spelt_as_their_systems_know_them() {
    let sandbox = Sandbox::new();
    let written = [
        "CHG-004417",
        "chg4417",
        "CHG0004502 and INC0000009",
        "https://jira2.example.com/browse/OPS-12",
        "CHG-7",
        "ask $(id)",
    ];
    for (number, ticket) in written.into_iter().enumerate() {
        sandbox
            .write(&format!("facts/f{number}.fact"), json!({"frozen": true, "ticket": ticket}).to_string());
    }
    let run = sandbox.run("exemptions facts --format tickets");
    assert_eq!(
        run.on_stderr("`ask $(id)` holds no id").stdout,
        "CHG-7\nCHG0004417\nCHG0004502\nINC0000009\nOPS-12\n"
    );
}

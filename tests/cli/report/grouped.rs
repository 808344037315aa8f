//! One fault on many hosts is one entry.

use crate::sandbox::Sandbox;

#[test]
fn one_fault_on_many_hosts_is_one_entry_that_shows_no_values() {
    let names: Vec<String> = (0..500).map(|number| format!("h{number}")).collect();
    let sandbox = Sandbox::with_cache(
        &names
            .iter()
            .map(|name| (&**name, r#"{"app": {"on": "no", "password": "hunter2"}}"#))
            .collect::<Vec<_>>(),
    );
    assert_eq!(
        sandbox
            .run("audit cache")
            .on_stdout("(500 hosts)")
            .omits("hunter2")
            .stdout
            .matches("[string-boolean]")
            .count(),
        1
    );
    assert_eq!(sandbox.rules("audit cache").len(), 500);
}

#[test]
fn a_group_does_not_give_one_hosts_remedy_for_another() {
    let sandbox =
        Sandbox::with_cache(&[("a", r#"{"e": {"frozen": "yes"}}"#), ("b", r#"{"e": {"frozen": "no"}}"#)]);
    sandbox.run("audit cache").on_stdout("a bare `true` or `false`").omits("write `true`");
}

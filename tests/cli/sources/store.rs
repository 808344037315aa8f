//! What Ansible and Puppet store, from samples that they wrote.

use serde_json::json;

use crate::sandbox::{Sandbox, column};
use crate::surveyor::noon;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples");

#[test]
fn every_store_that_real_ansible_wrote_is_read() {
    let sandbox = Sandbox::for_samples();
    for version in ["2.16", "2.22"] {
        for store in ["jsonfile", "yaml", "callback.json", "callback.jsonl", "runner"] {
            let source = format!("{SAMPLES}/ansible-{version}/{store}");
            let register = sandbox.run_with(&["exemptions", &source, "--format", "json"]).json();
            let mut unknown = column(&register["unknown"], "host");
            unknown.sort();
            let expected = if ["jsonfile", "yaml"].contains(&store) {
                vec!["broken"]
            } else {
                vec!["broken", "down", "failing"]
            };
            assert_eq!(unknown, expected, "{source}");
            assert_eq!(
                [column(&register["exemptions"], "host"), column(&register["exemptions"], "state")],
                [["frozen"], ["expired"]]
            );
            let query = "app.big:123456789012345678901234567890 and app.on:no and app.load:*";
            assert_eq!(sandbox.run_with(&["query", query, &source]).stdout, "clear\n", "{source}");
            sandbox.run_with(&["audit", &source]).on_stdout("Not checked: ").on_stdout("The data is from");
        }
    }
}

#[test]
fn a_callback_that_was_cut_short_is_not_whole() {
    let whole = std::fs::read_to_string(format!("{SAMPLES}/ansible-2.22/callback.jsonl")).unwrap();
    Sandbox::for_samples().write("run", &whole[..whole.len() - 40]).run("audit run").on_stdout("cut short");
}

#[test]
fn puppets_stored_facts_are_a_source() {
    let sandbox = Sandbox::for_samples();
    let values = json!({"frozen": true, "ticket": "P1", "expires": "2001-01-01", "disks": {"dm-0": {}}, "mtu_br-1": 9});
    sandbox.write(
        "var/facts/a.example.json",
        json!({"name": "a.example", "values": values, "timestamp": "2026-01-01T00:00:00.123456789+00:00"})
            .to_string(),
    );
    sandbox.write(
        "var/facts/b.yaml",
        "--- !ruby/object:Puppet::Node::Facts\nname: b\nvalues: {}\ntimestamp: '2026-01-01T00:00:00Z'\n",
    );
    assert_eq!(sandbox.rules("audit var"), ["expired-freeze", "incomplete-freeze"]);
    assert_eq!(column(&sandbox.json("exemptions var/facts")["unknown"], "host"), ["b"]);
    assert_eq!(sandbox.run("query disks.dm-0:* var").stdout, "a.example\n");
}

#[test]
fn a_source_that_is_not_there_is_no_clear_host() {
    let sandbox = Sandbox::with("inventory.ini", "web01\n");
    let register = sandbox.run("exemptions survys --format json").exits(3).json();
    assert_eq!((&register["clear"], &register["summary"]["hosts"]), (&json!([]), &json!(0)));
    assert_eq!(column(&register["unknown"], "cause"), ["survys does not exist"]);
    sandbox.run("exemptions survys --format csv").on_stdout(",unknown,,,,,,survys does not exist");
    sandbox.run("exemptions facts").exits(3).on_stdout("holds no facts");
    sandbox.run("diff survys survys").exits(2);
}

#[test]
fn delegated_facts_never_stand_for_the_host_that_asked() {
    let own = json!({"action": "setup", "ansible_facts": {"ansible_local": {"e": {"frozen": true}}}});
    let theirs = json!({"ansible_local": {"e": {"frozen": false}}});
    for (mut later, clear) in [
        (
            json!({"ansible_facts": theirs, "_ansible_delegated_vars": {"ansible_delegated_host": "web"}}),
            vec!["web"],
        ),
        (json!({"ansible_facts": theirs, "_ansible_delegated_vars": {"ansible_host": "192.0.2.1"}}), vec![]),
        (json!({"ansible_facts": theirs, "ansible_loop_var": "item"}), vec![]),
        (json!({"results": [{"ansible_facts": theirs}], "msg": "All items completed"}), vec![]),
    ] {
        later["action"] = "setup".into();
        let run = json!({"plays": [{"tasks": [{"hosts": {"db": own}}, {"hosts": {"db": later}}]}], "stats": {"db": {}}});
        let register = Sandbox::for_samples().write("run", format!("{run:#}")).json("exemptions run");
        assert_eq!(
            (column(&register["exemptions"], "host"), &register["clear"]),
            (vec!["db".into()], &json!(clear))
        );
    }
}

#[test]
fn puppets_own_facts_are_not_audited_as_the_sites() {
    let values = json!({"dhcp_servers": {"br-1": "192.0.2.1"}, "site": {"my-key": 1}});
    let facts = json!({"name": "a", "values": values, "timestamp": noon(-1)});
    let report = Sandbox::new().write("var/a.json", facts.to_string()).json("audit var");
    assert_eq!(column(&report["findings"], "key"), ["site.my-key"]);
}

#[test]
fn a_download_from_awx_is_named_after_its_host_and_its_age_is_not_checked() {
    let sandbox = Sandbox::new();
    sandbox
        .write("awx/db01.json", r#"{"ansible_local": {"exception": {"frozen": true}}}"#)
        .write("awx/new.json", "{}");
    for source in ["awx", "awx/db01.json"] {
        let register = sandbox.json(&format!("exemptions {source}"));
        assert_eq!(register["exemptions"][0]["host"], "db01");
        assert!(register["summary"]["not_checked"].as_array().unwrap().contains(&"data-age".into()));
    }
    sandbox.run("exemptions awx").exits(3).on_stdout("only its download has a time").omits("fresh");
}

#[test]
fn aras_count_of_unreachable_tasks_makes_a_host_unreachable_only_above_zero() {
    let sandbox = Sandbox::new();
    for (id, name, unreachable, facts) in
        [(1, "seen", 0, r#""ansible_local": {"app": {}}"#), (2, "bare", 0, ""), (3, "down", 1, "")]
    {
        sandbox.write(
            &format!("ara/{id}"),
            format!(r#"{{"name": "{name}", "unreachable": {unreachable}, "facts": {{{facts}}}}}"#),
        );
    }
    let register = sandbox.json("exemptions ara");
    assert_eq!(register["clear"], serde_json::json!(["seen"]));
    assert_eq!(
        crate::sandbox::column(&register["unknown"], "cause"),
        ["its local facts were not gathered", "unreachable: "]
    );
}

#[test]
fn of_aras_replies_about_one_host_the_newest_counts() {
    let sandbox = Sandbox::new();
    for (id, days_ago, frozen) in [(8, -3, false), (9, -2, false), (10, 0, true)] {
        let facts = serde_json::json!({"ansible_local": {"exception": {"frozen": frozen}}});
        let updated = format!("{}T00:00:00Z", crate::sandbox::day(days_ago));
        let reply = serde_json::json!({"name": "db01", "unreachable": 0, "updated": updated, "facts": facts});
        sandbox.write(&format!("ara/{id}.json"), reply.to_string());
    }
    let register = sandbox.json("exemptions ara");
    assert_eq!(register["clear"], serde_json::json!([]));
    assert_eq!(crate::sandbox::column(&register["exemptions"], "host"), ["db01"]);
}

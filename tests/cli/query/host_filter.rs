//! `--where`.

use crate::sandbox::{Sandbox, column};
use crate::surveyor::{clear, frozen, terms, unreachable};

#[test]
fn where_narrows_every_report_and_keeps_what_may_match() {
    let sandbox = Sandbox::new();
    let mut net = terms("chg-0002", -9, -1);
    net["owner"] = "Net".into();
    let later = [
        frozen("a", terms("CHG1", -5, 9)).in_group("pci"),
        frozen("b", net),
        unreachable("c"),
        clear("d").in_group("pci"),
    ];
    sandbox.survey(-7, &[clear("a").in_group("pci"), clear("b"), clear("c"), clear("d").in_group("pci")]);
    sandbox.survey(0, &later);

    let mut wrong = Vec::new();
    for (query, exempt, unknown) in [
        ("@group:pci", "a", ""),
        ("@owner:net", "b", "c"),
        ("@state:expired", "b", "c"),
        ("@ticket:CHG0000002", "b", "c"),
        ("@ticket:CHG1*", "a", "c"),
    ] {
        let register = sandbox.json(&format!("exemptions surveys --where {query}"));
        let history = sandbox.json(&format!("history --where {query}"));
        let diff = sandbox.json(&format!("diff surveys --where {query}"));
        let started =
            diff["changes"].as_array().unwrap().iter().filter(|change| change["change"] == "freeze-started");
        let found = [
            (column(&register["exemptions"], "host").concat(), column(&register["unknown"], "host").concat()),
            (column(&history["periods"], "host").concat(), column(&history["gaps"], "host").concat()),
            (column(&started.cloned().collect(), "host").concat(), column(&diff["unknown"], "host").concat()),
        ];
        if found.iter().any(|found| *found != (exempt.into(), unknown.into())) {
            wrong.push((query, found));
        }
    }
    assert_eq!(wrong, []);
    assert_eq!(sandbox.rules("audit surveys --where @group:pci"), [""; 0]);
    for command in ["audit surveys", "exemptions surveys", "history", "diff surveys"] {
        sandbox.run(&format!("{command} --where @group:pic")).exits(3).on_stdout("no host matches `--where`");
    }
    sandbox.run("query @state:exipred surveys").exits(2).on_stderr("`expired`");
    assert_eq!(
        sandbox.run("query @owner:* surveys --show @ticket --format csv").stdout,
        "host,'@ticket\na,CHG1\nb,chg-0002\n"
    );
}

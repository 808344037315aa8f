//! The pages for owners.

use crate::sandbox::{Sandbox, day};
use crate::surveyor::{Host, clear, frozen, terms, unreachable, with_text};

const WRITE: &str = "exemptions surveys --by owner -o pages";

fn owned(host: &'static str, ticket: &str, owner: &str, expires: i64) -> Host {
    let mut terms = terms(ticket, -20, expires);
    terms["owner"] = owner.into();
    frozen(host, terms)
}

#[test]
fn each_owner_gets_one_page_with_only_their_own_exemptions() {
    let sandbox = Sandbox::new();
    let others = [
        owned("b", "CHG2", "NET", 9),
        owned("c", "CHG3", "../<b>", 9),
        with_text("d", r#"{"frozen": true}"#),
    ];
    sandbox
        .survey(-7, &[&[owned("a", "CHG1", "net", -1), owned("e", "CHG5", "dba", -1)], &others[..]].concat());
    sandbox.survey(0, &[&[owned("a", "CHG1", "net", -1), unreachable("e")], &others[..]].concat());
    sandbox
        .write("pages/notes.md", "mine")
        .run("exemptions surveys --by owner -o pages")
        .exits(1)
        .on_stdout("4 pages");
    assert_eq!(sandbox.shell("ls pages").stdout, "b-9f46aef2.md\ndba.md\nnet.md\nno-owner.md\nnotes.md\n");
    let net = sandbox.read("pages/net.md");
    assert!(
        net.contains("1 exemption overdue, 0 to mend, 1 in order")
            && net.contains("CHG2")
            && !net.contains("CHG3"),
        "{net}"
    );
    assert!(sandbox.read("pages/dba.md").contains("CHG5 (expired"));
    assert!(sandbox.read("pages/b-9f46aef2.md").starts_with("# Patch exemptions of ../&lt;b&gt;\n"));

    sandbox
        .write("pages/net.md", "mine")
        .run("exemptions surveys --by owner -o pages")
        .exits(2)
        .on_stderr("would be lost");
}

#[test]
fn a_freeze_is_in_order_only_if_no_rule_finds_fault_with_it() {
    let sandbox = Sandbox::new();
    let endless =
        with_text("endless", r#"{"frozen": true, "owner": "net", "reason": "r", "expires": "2098-01-01"}"#);
    sandbox.survey(0, &[endless, owned("fine", "CHG1", "net", 30), unreachable("never-seen")]);
    sandbox.run(WRITE).exits(3);
    let page = sandbox.read("pages/net.md");
    let part = |heading: &str| page.split("## ").find(|part| part.starts_with(heading)).unwrap();
    assert!(
        part("To mend").contains("has no \\`ticket\\`") && part("To mend").contains("beyond the limit"),
        "{page}"
    );
    assert!(part("In order").contains("fine") && !part("In order").contains("endless"), "{page}");
    assert!(part("Others that could not be checked").contains("never-seen"), "{page}");
}

#[test]
fn a_page_is_removed_only_when_its_owner_is_seen_to_have_nothing_left() {
    let sandbox = Sandbox::with_cache(&[("stranger", r#"{"app": {}}"#)]);
    sandbox.survey(-7, &[owned("a", "CHG1", "net", 9), owned("b", "CHG2", "dba", 9)]);
    sandbox.run(WRITE).exits(0);
    sandbox.write("hosts/a/exception.fact", "{}").write("hosts/b/exception.fact", r#"{"frozen": true,}"#);
    for line in [
        "./survays",
        "surveys ./more --where @host:a",
        "surveys --where @host:a",
        "cache",
        &format!("surveys --as-of {}", day(-30)),
    ] {
        sandbox.run(&format!("exemptions {line} --by owner -o pages")).on_stdout("Kept pages/dba.md");
        assert_eq!(sandbox.shell("ls pages").stdout, "dba.md\nnet.md\n", "{line}");
    }
    sandbox
        .run("exemptions hosts/a hosts/b --by owner -o pages")
        .on_stdout("Kept pages/dba.md")
        .on_stdout("Removed pages/net.md");
    sandbox.survey(0, &[clear("a"), clear("b")]);
    sandbox.run(WRITE).exits(0).on_stdout("Removed pages/dba.md");
}

#[test]
fn an_owners_file_has_the_same_name_whoever_else_has_one() {
    let owners = ["net ops", "net-ops", "net/ops", "no-owner"];
    let file_of = |present: &[&str], owner: &str| {
        let sandbox = Sandbox::new();
        let hosts =
            ["a", "b", "c", "d"].iter().zip(present).map(|(host, owner)| owned(host, "CHG1", owner, 9));
        sandbox.survey(0, &Vec::from_iter(hosts));
        sandbox.run(WRITE).exits(0);
        sandbox.shell(&format!("grep -lx '# Patch exemptions of {owner}' pages/*")).stdout
    };
    let together = owners.map(|owner| file_of(&owners, owner));
    assert_eq!(owners.map(|owner| file_of(&[owner], owner)), together);
    assert_eq!(together.iter().collect::<std::collections::HashSet<_>>().len(), 4);
    assert_eq!(together[1], "pages/net-ops.md\n");
}

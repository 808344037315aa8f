//! The pages for owners.

use crate::sandbox::Sandbox;
use crate::surveyor::{frozen, terms, unreachable, with_text};

#[test]
fn each_owner_gets_one_page_with_only_their_own_exemptions() {
    let sandbox = Sandbox::new();
    let owned = |host, ticket, owner: &str, expires| {
        let mut terms = terms(ticket, -20, expires);
        terms["owner"] = owner.into();
        frozen(host, terms)
    };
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
    assert_eq!(sandbox.shell("ls pages").stdout, "b.md\ndba.md\nnet.md\nno-owner.md\nnotes.md\n");
    let net = sandbox.read("pages/net.md");
    assert!(
        net.contains("1 exemption overdue, 1 in order") && net.contains("CHG2") && !net.contains("CHG3"),
        "{net}"
    );
    assert!(sandbox.read("pages/dba.md").contains("CHG5 (expired"));
    assert!(sandbox.read("pages/b.md").starts_with("# Patch exemptions of ../&lt;b&gt;\n"));

    sandbox.run("exemptions surveys --by owner -o pages --where @host:a").on_stdout("Removed pages/dba.md");
    assert_eq!(sandbox.shell("ls pages").stdout, "net.md\nnotes.md\n");
    sandbox
        .write("pages/net.md", "mine")
        .run("exemptions surveys --by owner -o pages")
        .exits(2)
        .on_stderr("would be lost");
}

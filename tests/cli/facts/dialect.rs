//! The traps of Facter's and Sysinspect's directories. `tests/real` compares the values with Facter's own.

use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn facters_silent_traps_are_findings() {
    let sandbox = Sandbox::with("hold.txt", "#ticket=CHG1\n");
    sandbox
        .write("facts/site.yml", "a: 1")
        .script("facts/x.sh", "echo k=new")
        .script("facts/x.sh.bak", "echo k=old")
        .script("facts/y.sh", "echo j=1; exit 1");
    assert_eq!(
        sandbox.rules("audit facts --dialect facter"),
        ["comment-as-fact", "executable-backup", "ignored-file", "overridden-fact", "script-failed"]
    );
}

#[test]
fn a_file_that_crashes_facter_costs_only_itself() {
    let sandbox = Sandbox::with("a.yaml", "just text");
    assert_eq!(
        sandbox
            .write("facts/b.txt", "k=1")
            .run("collect facts --dialect facter")
            .exits(0)
            .on_stderr("a.yaml")
            .json(),
        json!({"k": "1"})
    );
    sandbox.run("guard facts --dialect facter").exits(3);
}

#[test]
fn an_overridden_freeze_is_not_clear() {
    let sandbox = Sandbox::with("a.txt", "frozen=true\n");
    sandbox.run("guard facts --dialect facter").exits(1);
    sandbox
        .shell("FACTER_frozen=false $FACTSD guard facts --dialect facter")
        .exits(3)
        .on_stdout("overridden");
    sandbox.write("facts/a.txt", "#frozen=true\n").run("guard facts --dialect facter").exits(0);
}

#[test]
fn sysinspect_reads_traits_then_master_then_functions() {
    let sandbox = Sandbox::with("traits/z.cfg", "a.b: yes\nmode: 0755\nwho: z\nlast: z\nGone: 1\n");
    sandbox
        .write("facts/traits/master.cfg", "who: master\nlast: master\nGone: ~\n")
        .write("facts/traits/twice.cfg", "t: 1\nt: 2\n");
    sandbox
        .script("facts/functions/ok", r#"echo '{"last": "function"}'"#)
        .script("facts/functions/bad", r#"echo '{"lost": 1}'; exit 1"#);
    let expected = json!({"a.b": "yes", "mode": "0755", "who": "master", "last": "function", "Gone": null});
    assert_eq!(
        sandbox
            .run("collect facts --dialect sysinspect")
            .on_stderr("twice.cfg")
            .on_stderr("functions/bad")
            .json(),
        expected
    );
    sandbox.run("query a.b:true facts --dialect sysinspect").exits(0);
}

#[test]
fn a_freeze_that_facter_silently_drops_is_not_clear() {
    for (name, text, rule) in [
        ("a.txt", "role=db\nfrozen: true\n", "unclear-flag"),
        ("a.txt", "role=db\nfrozen=\n", "unclear-flag"),
        ("a.yaml", "---\nrole: db\n---\nfrozen: true\n", "unparsable"),
        ("hold.sh", "#!/bin/sh\necho frozen=true\n", "missing-execute-bit"),
    ] {
        let sandbox = Sandbox::with(name, text);
        sandbox.run("guard facts --dialect facter").exits(3);
        assert_eq!(sandbox.rules("audit facts --dialect facter"), [rule], "{text}");
    }
    Sandbox::with("hold.sh.bak", "#!/bin/sh\n").run("guard facts --dialect facter").exits(0);
}

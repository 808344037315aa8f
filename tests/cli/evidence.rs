//! What a report says that it was judged by, the chain of surveys, and the pages for owners.

use serde_json::json;

use crate::sandbox::{Sandbox, column, day};
use crate::surveyor::{clear, frozen, sha256, terms, unreachable, with_text};

fn three_weeks() -> (Sandbox, [String; 3]) {
    let sandbox = Sandbox::new();
    let paths = [-14, -7, 0]
        .map(|offset| sandbox.survey(offset, &[frozen("db", terms("CHG1", -20, 9)), clear("web")]));
    (sandbox, paths)
}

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

#[test]
fn verify_names_what_was_edited_or_removed() {
    let (sandbox, [first, second, newest]) = three_weeks();
    let (as_written, newest_hash) = (sandbox.read(&second), sha256(sandbox.read(&newest)));
    sandbox.run("verify").exits(0).on_stdout(&newest_hash).omits("Not chained");

    sandbox.write(&second, as_written.replace("fleet", "other"));
    assert_eq!(column(&sandbox.run("verify --format json").exits(1).json()["problems"], "path"), [&*second]);
    sandbox.write(&second, &as_written).shell(&format!("mv {second} surveys/renamed.jsonl"));
    sandbox.run("verify").exits(0);
    sandbox.shell(&format!("mv {first} ."));
    sandbox.run("verify").exits(1).on_stdout(&format!("{first}: it was removed"));
}

#[test]
fn the_newest_survey_is_proved_only_by_a_hash_that_was_kept() {
    let (sandbox, [.., newest]) = three_weeks();
    let as_written = sandbox.read(&newest);
    let expect = format!("verify --expect {}", sha256(&as_written));
    sandbox.run(&expect).exits(0);
    sandbox.write("surveys/slipped-in.jsonl", as_written.replace(&day(0), &day(-3)));
    sandbox.run(&expect).exits(3).on_stdout("Not chained");
    sandbox.shell("rm surveys/slipped-in.jsonl");

    sandbox.write(&newest, as_written.replace("migration", "something"));
    sandbox.run("verify").exits(1).on_stdout("db: exception.fact was edited");
    sandbox.write(&newest, as_written.rsplit_once("{\"host\":\"web\"").unwrap().0);
    sandbox.run("verify").exits(1).on_stdout("web: its line is damaged or removed");
    sandbox.shell(&format!("rm {newest}"));
    sandbox.run("verify").exits(0).on_stdout("whoever can write to the folder");
    sandbox.run(&expect).exits(1).on_stdout("edited or removed");
}

#[test]
fn the_stored_chain_still_verifies() {
    let run = Sandbox::new().shell("$FACTSD verify $FORMATS/chain-2 --format json");
    assert_eq!(column(&run.exits(0).json()["surveys"], "is_vouched_for"), ["true", "true", "false"]);
    let line = "$FACTSD exemptions $FORMATS/chain-2 --format json";
    let register = Sandbox::for_samples().shell(line).json();
    assert_eq!(column(&register["unknown"][0]["last_exemptions"], "ticket"), ["CHG0004417"]);
}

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

#[test]
fn the_extension_of_the_output_chooses_the_format() {
    let (sandbox, _) = three_weeks();
    for (line, file, start) in [
        ("exemptions surveys", "a.CSV", "host,state,"),
        ("exemptions surveys", "a.xlsx", "PK"),
        ("history", "a.json", "{"),
        ("history", "a.md", "## Periods"),
        ("audit surveys", "a.html", "<!DOCTYPE"),
        ("audit surveys --format json", "b.html", "{"),
        ("audit surveys", "a.log", "No findings"),
    ] {
        sandbox.run(&format!("{line} -o {file}"));
        assert!(std::fs::read(sandbox.path(file)).unwrap().starts_with(start.as_bytes()), "{line} -o {file}");
    }
    sandbox.run("audit surveys -o b.xlsx").exits(2).on_stderr("only `exemptions` and `history`");
}

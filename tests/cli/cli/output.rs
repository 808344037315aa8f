//! What `-o` writes, and what it refuses to.

use crate::sandbox::Sandbox;
use crate::surveyor::{SURVEY_1, three_weeks};

#[test]
fn an_output_never_replaces_an_input() {
    let sandbox = Sandbox::for_samples();
    sandbox.write("all/s.jsonl", SURVEY_1).write("t.csv", "id,state\n").write("facts/a.fact", "{}");
    for line in [
        "audit all --format json -o all/s.jsonl",
        "audit all -i t.csv -o t.csv",
        "audit facts -o facts/a.fact",
        "lint facts --tickets t.csv -o t.csv",
        "exemptions all --tickets t.csv -o ./t.csv",
        "diff all/s.jsonl facts -o all/s.jsonl",
        "query a:1 all/s.jsonl --format limit -o all/s.jsonl",
        "query a:1 all --format limit -o all/s.jsonl",
    ] {
        sandbox.run(line).exits(2).on_stderr("would be lost");
        assert_eq!(
            (sandbox.read("all/s.jsonl"), sandbox.read("t.csv")),
            (SURVEY_1.into(), "id,state\n".into()),
            "{line}"
        );
    }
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
    for (line, file) in [
        ("exemptions surveys", "register.pdf"),
        ("exemptions surveys", "register.html"),
        ("history", "quarter.xls"),
        ("audit surveys", "findings.csv"),
        ("verify", "chain.xlsx"),
        ("lint facts", "findings.html"),
    ] {
        sandbox.run(&format!("{line} -o {file}")).exits(2);
        assert!(!sandbox.path(file).exists(), "{line} -o {file}");
    }
    sandbox.write("facts/a.fact", "{}").run("lint facts --diff -o fixes.patch").exits(0);
}

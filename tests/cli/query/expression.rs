//! Queries.

use crate::sandbox::Sandbox;
use crate::surveyor::SURVEY_1;

#[test]
fn queries_never_match_what_is_unknown() {
    let sandbox = Sandbox::with_cache(&[
        (
            "a",
            r#"{"i": {"tier": "gold", "cpus": 16, "on": "Yes", "v": "1.10.2", "tags": ["x"], "mac": "aa:bb"}}"#,
        ),
        ("b", r#"{"i": {"tier": "lead", "cpus": "4", "on": false, "v": "1.9.0"}, "e": {"frozen": true}}"#),
        ("c", r#"{"i": "error loading facts as JSON or ini - please check content: x"}"#),
        ("d", "{}"),
    ]);
    for (query, hosts) in [
        ("i.tier:gold", "a"),
        ("not i.tier:gold", "b d"),
        ("i.tier:g* or i.tier:lead and @verdict:clear", "a"),
        ("(i.tier:g* or i.tier:lead) and not @verdict:clear", "b"),
        ("i.cpus > 8 or @host:c", "a c"),
        ("i.cpus<=4 and i.on:false", "b"),
        ("i.on:true and i.tags:x and i.mac:aa:bb and i.v>=1.10.0", "a"),
        ("not @verdict:frozen", "a d"),
        ("@verdict:unknown", "c"),
        ("not e.frozen:true", "a d"),
        ("i.tier:\"g*\"", ""),
    ] {
        assert_eq!(
            sandbox.run_with(&["query", query, "cache"]).stdout.trim().replace('\n', " "),
            hosts,
            "{query}"
        );
    }
    for junk in [
        "a:1 b:2",
        "a:1 AND b:2",
        "a:1 order:2",
        "a:1 and",
        "a:1)",
        "(a:1",
        "a",
        "",
        "@verdict:claer",
        "@hots:a",
        "a:1,b:2",
    ] {
        assert_eq!(
            sandbox.run_with(&["query", junk, "cache", "--format", "limit"]).exits(2).stdout,
            "!all\n",
            "{junk}"
        );
    }
    assert_eq!(
        sandbox.run("query i.tier:none cache --format limit").exits(1).on_stderr("1 host unknown").stdout,
        "!all\n"
    );
    assert_eq!(
        sandbox.run("query @host:[ac] cache --show i.cpus --format csv").stdout,
        "host,i.cpus\na,16\nc,(unknown)\n"
    );
}

#[test]
fn leaving_out_a_group_that_does_not_exist_is_an_error() {
    let sandbox = Sandbox::for_samples();
    sandbox
        .write("s.jsonl", SURVEY_1)
        .run("query @group!=flet s.jsonl")
        .exits(2)
        .on_stderr("no host is in the group `flet`");
    sandbox.run("query @group!=fleet s.jsonl").exits(1);
}

#[test]
fn a_slip_in_a_query_never_widens_it_in_silence() {
    let sandbox = Sandbox::for_samples();
    sandbox
        .write("a/e.fact", "[s]\nfrozen = true")
        .write("b/e.fact", r#"{"s": {"frozen": true, "frozen": false}}"#);
    sandbox.write("c/e.fact", r#"{"s": {"frozen": false}}"#);
    for query in ["e.s.frozen!=True", "e.s.frozen!=yes", "e.s.frozen:false"] {
        assert_eq!(
            sandbox.run(&format!("query {query} a b c")).on_stderr("1 host unknown").stdout,
            "c\n",
            "{query}"
        );
    }
    sandbox
        .write("b/e.fact", r#"{"s": {"frozen": true}, "s": {"frozen": false}}"#)
        .run("query e.s.frozen!=true b")
        .exits(1);
    sandbox.run("query f.s.frozen!=true a c").on_stderr("no host has `f.s.frozen`");
    for line in
        ["query @host:* and @verdict:clear a c --format limit", "query @host:* a --format limit --tikets t"]
    {
        assert_eq!(sandbox.run(line).exits(2).stdout, "!all\n");
    }
}

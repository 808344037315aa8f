//! Surveys, stores, queries and diffs, from stored samples.

use serde_json::json;

use crate::sandbox::{Sandbox, column};
use crate::surveyor::rehashed;

const SURVEY: &str = include_str!("../formats/survey-1.jsonl");
const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples");

fn cache(hosts: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::for_samples();
    for (host, facts) in hosts {
        sandbox.write(&format!("cache/{host}"), format!(r#"{{"ansible_local": {facts}}}"#));
    }
    sandbox
}

#[test]
fn a_stored_survey_still_opens_whole_and_is_judged_anew() {
    let sandbox = Sandbox::for_samples();
    sandbox.write("old.jsonl", SURVEY);
    let register = sandbox.json("exemptions old.jsonl --as-of 2027-01-05");
    assert_eq!(column(&register["exemptions"], "ticket"), ["CHG0004417", "F1"]);
    assert_eq!(register["exemptions"][0]["since"], "2026-11-01T00:00:00Z");
    assert_eq!(column(&register["unknown"], "host"), ["broken", "down"]);
    let expected = "ignored-file not-runnable script-failed script-timeout string-boolean unowned-file unparsable unreadable unreadable writable-by-others";
    assert_eq!(sandbox.rules("audit old.jsonl --as-of 2026-12-26").join(" "), expected);
    assert_eq!(
        column(&sandbox.json("exemptions old.jsonl --as-of 2028-01-01")["exemptions"], "state"),
        ["expired", "expired"]
    );
}

#[test]
fn a_stored_survey_of_format_2_still_opens_whole() {
    let register = Sandbox::for_samples()
        .shell("$FACTSD exemptions $FORMATS/survey-2.jsonl --as-of 2027-01-05T13:00Z --format json")
        .json();
    let mut tickets = column(&register["exemptions"], "ticket");
    tickets.sort();
    assert_eq!(tickets, ["CHG0004417", "CHG0004502", "CHG0004600", "CHG0004700"]);
    assert_eq!(
        column(&register["exemptions"], "source").iter().filter(|source| *source == "inventory").count(),
        2
    );
    assert_eq!(column(&register["overrides"], "host"), ["db"]);
}

#[test]
fn a_damaged_line_costs_one_host_and_a_cut_survey_is_not_whole() {
    let sandbox = Sandbox::for_samples();
    let unknown =
        |text: String| column(&sandbox.write("s.jsonl", text).json("exemptions s.jsonl")["unknown"], "host");
    assert_eq!(unknown(SURVEY.replace(r#"{"host":"web""#, r#"{"ho#"#)), ["broken", "down", "web"]);
    assert_eq!(unknown(SURVEY.replace(r#"{"host":"web""#, r#"{"host":"wxb""#)), ["broken", "down", "web"]);
    assert_eq!(unknown(SURVEY.replace(r#"{"roster""#, "{")), ["broken", "down"]);
    assert_eq!(unknown(SURVEY.lines().take(3).collect::<Vec<_>>().join("\n")).len(), 4);
    assert_eq!(unknown(SURVEY.lines().next().unwrap().into()), ["(5 unnamed)"]);
    sandbox
        .write("s.jsonl", SURVEY.replace(r#"survey":1"#, r#"survey":4"#))
        .run("audit s.jsonl")
        .exits(2)
        .on_stderr("newer factsd");
    sandbox
        .write("folder/a.jsonl", SURVEY)
        .write("folder/b.jsonl", "{")
        .run("audit folder")
        .exits(2)
        .on_stderr("b.jsonl:1");
}

#[test]
fn surveys_copied_into_one_folder_share_their_history() {
    let alone = SURVEY
        .replace(r#""previous":"survey"#, r#""previous":null,"was":"survey"#)
        .replace("true_since", "forgotten");
    let sandbox = Sandbox::for_samples();
    sandbox.write("folder/a.jsonl", &alone);
    sandbox.write("folder/b.jsonl", alone.replace("2026-12-", "2027-01-"));
    let since =
        |source: &str| sandbox.json(&format!("exemptions {source}"))["exemptions"][0]["since"].to_string();
    assert!(since("folder/b.jsonl").starts_with("\"2027-01") && since("folder").starts_with("\"2026-12"));
}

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
fn queries_never_match_what_is_unknown() {
    let sandbox = cache(&[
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
fn diff_names_each_change_and_never_takes_broken_for_lifted() {
    let sandbox = Sandbox::for_samples();
    sandbox.write("old.jsonl", SURVEY);
    let changes = |text: String| {
        column(
            &sandbox.write("new.jsonl", rehashed(&text)).json("diff old.jsonl new.jsonl")["changes"],
            "change",
        )
    };
    let flag = r#"\"frozen\": true"#;
    assert_eq!(changes(SURVEY.into()), [""; 0]);
    assert_eq!(changes(SURVEY.replace(flag, r#"\"frozen\": false"#)), ["freeze-lifted"]);
    assert_eq!(changes(SURVEY.replace(flag, "")), ["freeze-unknown", "fact-broken"]);
    assert_eq!(changes(SURVEY.replace(r#"2027-01-15\""#, r#"2027-01-20\""#)), ["freeze-extended"]);
    assert_eq!(
        changes(SURVEY.replace(r#"observed":"2026-12-25"#, r#"observed":"2027-01-16"#)),
        ["freeze-expired", "freeze-expired"]
    );
    assert_eq!(
        changes(SURVEY.replace(r#""0666","uid":54321"#, r#""0644","uid":0"#)),
        ["mode-changed", "owner-changed"]
    );
    assert_eq!(changes(SURVEY.replace("{,}", r#"{\"frozen\": true}"#)), ["freeze-seen", "fact-mended"]);
    assert_eq!(changes(SURVEY.replace("hunter2", "swordfish")), ["content-changed"]);
    sandbox.run("diff old.jsonl new.jsonl").exits(1).omits("swordfish");
    sandbox.run("diff old.jsonl new.jsonl --values").on_stdout("swordfish");
}

#[test]
fn one_fault_on_many_hosts_is_one_entry_that_shows_no_values() {
    let names: Vec<String> = (0..500).map(|number| format!("h{number}")).collect();
    let sandbox = cache(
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
fn a_hostile_reason_stays_text_in_every_format() {
    let fact = |reason: &str| {
        json!({"e": {"frozen": true, "reason": reason, "ticket": reason, "expires": "2001-01-01"}})
            .to_string()
    };
    let sandbox =
        cache(&[("a", &fact("=1+1")), ("b", &fact("<script>x|y</script>")), ("c", &fact("\x1b[2J\"\n"))]);
    sandbox.run("exemptions cache --format csv").on_stdout(",'=1+1,").omits(",=1").omits("\x1b");
    sandbox.run("exemptions cache --format markdown").on_stdout("&lt;script&gt;x\\|y").omits("\x1b");
    sandbox.run("audit cache --format html").omits("<script>x").omits("\x1b");
    sandbox
        .run("audit cache --format prometheus")
        .on_stdout(r#"ticket="\\u{1b}[2J\"""#)
        .on_stdout(r#"factsd_exemptions{state="expired"} 3"#);
    for format in ["text", "json", "sarif", "junit", "github", "gitlab"] {
        sandbox.run(&format!("audit cache --format {format}")).exits(1).omits("\x1b");
    }
}

#[test]
fn leaving_out_a_group_that_does_not_exist_is_an_error() {
    let sandbox = Sandbox::for_samples();
    sandbox
        .write("s.jsonl", SURVEY)
        .run("query @group!=flet s.jsonl")
        .exits(2)
        .on_stderr("no host is in the group `flet`");
    sandbox.run("query @group!=fleet s.jsonl").exits(1);
}

#[test]
fn a_group_does_not_give_one_hosts_remedy_for_another() {
    let sandbox = cache(&[("a", r#"{"e": {"frozen": "yes"}}"#), ("b", r#"{"e": {"frozen": "no"}}"#)]);
    sandbox.run("audit cache").on_stdout("a bare `true` or `false`").omits("write `true`");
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
fn an_output_never_replaces_an_input() {
    let sandbox = Sandbox::for_samples();
    sandbox.write("all/s.jsonl", SURVEY).write("t.csv", "id,state\n").write("facts/a.fact", "{}");
    for line in [
        "audit all -o all/s.jsonl",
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
            (SURVEY.into(), "id,state\n".into()),
            "{line}"
        );
    }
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

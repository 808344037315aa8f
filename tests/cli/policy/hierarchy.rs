//! What `factsd.yml` changes, and how its mistakes are reported.

use crate::sandbox::{Sandbox, column, day, freeze};

#[test]
fn a_mistake_is_an_error_with_its_line() {
    for (text, message) in [
        ("max_age: 30d\nmax_agee: 1d", "factsd.yml:2:1: unknown setting `max_agee`; did you mean `max_age`?"),
        ("\nmax_age: 30", "factsd.yml:2:10: `30` is not a length of time"),
        ("severity:\n  stale-freez: note", "factsd.yml:2:3: unknown rule"),
        ("severity:\n  stale-freeze: loud", "factsd.yml:2:17: unknown severity"),
        ("ticket_pattern: 'CHG('", "factsd.yml:1:17: bad regular expression"),
        ("required_fields: [ticket, colour]", "factsd.yml:1:27: unknown field `colour`"),
        ("flags: {a: b}", "factsd.yml:1:8: expected text"),
        ("max_age: 1d\nmax_age: 2d", "factsd.yml:2:1: `max_age` is written twice"),
        ("ignore:\n  - rule: empty-fact", "factsd.yml:2:5: an ignore needs a `reason`"),
        ("flags: [a\n", "not valid YAML"),
        ("max_age: 1d\n---\nflags: [a]", "second YAML document"),
    ] {
        Sandbox::new().policy(text).run("guard facts").exits(2).on_stderr(message);
    }
}

#[test]
fn flags_fields_and_plain_data_can_be_named() {
    let sandbox = Sandbox::with("ops.fact", r#"{"Maintenance": true, "crq": "C1", "bis": "01/02/2001"}"#);
    sandbox.write("facts/billing.fact", r#"{"tax_exempt": true}"#);
    assert_eq!(column(&sandbox.json("guard facts")["exemptions"], "key"), ["billing.tax_exempt"]);
    sandbox.policy("flags: [maintenance]\nnot_flags: [billing.tax_exempt]\nfields: {ticket: crq, expires: [bis]}\ndate_order: dmy");
    let exemptions = &sandbox.json("guard facts")["exemptions"];
    assert_eq!([column(exemptions, "ticket"), column(exemptions, "expires")], [["C1"], ["2001-02-01"]]);
}

#[test]
fn required_fields_a_ticket_pattern_and_an_age_can_be_set() {
    let sandbox = Sandbox::with("a.fact", freeze("CHG12x", &day(10)));
    sandbox.age("facts/a.fact", 20).run("audit facts").exits(0);
    sandbox.policy("required_fields: [owner]\nticket_pattern: 'CHG\\d+'\nmax_age: 2w");
    assert_eq!(sandbox.rules("audit facts"), ["incomplete-freeze", "incomplete-freeze", "stale-freeze"]);
    assert_eq!(sandbox.json("guard facts --max-age 30d")["verdict"], "frozen");
}

#[test]
fn severities_and_ignores_never_change_a_verdict() {
    let sandbox = Sandbox::with("a-b.fact", "{");
    sandbox.policy("severity: {unparsable: note, hyphenated-key: off}");
    assert_eq!(column(&sandbox.json("audit facts")["findings"], "severity"), ["note"]);
    assert_eq!(sandbox.verdict(), "unknown");
    sandbox.policy("ignore: [{rule: [unparsable, hyphenated-key], path: a-b.fact, reason: being replaced}]");
    sandbox.run("audit facts").on_stdout("2 more ignored");
    assert_eq!(sandbox.verdict(), "unknown");
}

#[test]
fn the_policy_is_found_above_the_working_directory() {
    let sandbox = Sandbox::with("a.fact", r#"{"hold": true}"#);
    sandbox.policy("flags: [hold]").shell("cd facts && $FACTSD guard .").exits(1);
    sandbox.run("guard facts --config missing.yml").exits(2).on_stderr("missing.yml");
}

#[test]
fn a_stored_policy_still_opens_whole() {
    let sandbox = Sandbox::with(
        "a.fact",
        r#"{"maintenance": true, "crq": "CHG0000001", "owner": "db", "until": "01/02/2001"}"#,
    );
    sandbox
        .write("old/factsd.yml", include_str!("../../formats/policy-1.yml"))
        .write("old/data/global.yml", "flags: [hold]");
    assert_eq!(sandbox.json("guard facts --config old/factsd.yml")["exemptions"][0]["expires"], "2001-02-01");
    assert_eq!(sandbox.run("lookup flags --config old/factsd.yml").stdout, "[\"hold\", \"maintenance\"]\n");
}

#[test]
fn the_most_specific_level_wins_and_lookup_shows_each() {
    let sandbox = Sandbox::new();
    sandbox.policy("max_age: 60d\nhierarchy: ['hosts/%{host}', 'groups/%{groups}', '%{environment}']");
    sandbox.write("data/groups/db.json", r#"{"max_age": "7d"}"#).write("data/prod.yaml", "max_age: 14d");
    for (flags, value) in [
        ("--scope groups=eu,db --scope environment=prod", "7d"),
        ("--scope environment=prod", "14d"),
        ("--scope environment=lab", "60d"),
        ("--scope groups=db --max-age 1d", "1d"),
    ] {
        assert_eq!(sandbox.run(&format!("lookup max_age {flags}")).stdout, format!("\"{value}\"\n"));
    }
    let run = sandbox.run("lookup max_age --scope groups=eu,db --explain");
    run.on_stdout("`host` is not set")
        .on_stdout("data/groups/eu\n")
        .on_stdout("db.json has \"7d\"\n")
        .on_stdout("\"60d\", which is overridden");
    sandbox.run("lookup ticket_pattern").exits(1);
    sandbox
        .write("data/lab.yml", "\nmax_age: soon")
        .run("guard facts --scope environment=lab")
        .exits(2)
        .on_stderr("lab.yml:2");
}

#[test]
fn a_name_cannot_lead_outside_the_data_directory() {
    let sandbox = Sandbox::new();
    sandbox
        .policy("hierarchy: ['%{host}', '%{a}/secret', '.%{b}/secret']")
        .write("data/x.yml", "")
        .write("secret.yml", "max_age: 999d");
    for scope in [
        "host=../secret".into(),
        format!("host={}", sandbox.path("secret").display()),
        "a=..".into(),
        "b=.".into(),
    ] {
        assert_eq!(sandbox.run(&format!("lookup max_age --scope {scope}")).stdout, "\"90d\"\n");
    }
}

#[test]
fn a_setting_that_could_never_take_effect_is_reported() {
    let sandbox = Sandbox::with("a.fact", "{}");
    sandbox.write("data/lab.yml", "max_agee: 1d");
    for policy in
        ["flags: [hold.enabled]", "flags: ['maint*']", "schemas: {'*': {}}", "hierarchy: ['{{ env }}']"]
    {
        sandbox.policy(policy).run("guard facts").exits(2).on_stderr("factsd.yml:1");
    }
    sandbox.policy("hierarchy: ['%{environment}']");
    sandbox.run("guard facts --scope env=prod").on_stderr("uses `env`");
    sandbox.run("guard facts --scope environment=prod").omits("warning");
    sandbox.run("lint facts").exits(2).on_stderr("lab.yml:1");
    sandbox.write("data/lab.yml", "max_age: 1d").write("data/app.json", r#"{"type": "object"}"#);
    sandbox.run("lint facts").exits(0);
    sandbox.write("other.yml", "owner: me\n---\nb: 2").policy("hierarchy: ['%{environment}']\ndatadir: .");
    sandbox.run("lint facts").exits(0);
}

#[test]
fn lint_falls_back_on_the_policy_of_the_path_that_it_is_given() {
    let sandbox = Sandbox::with("a-b.fact", "{}");
    sandbox.write("facts/factsd.yml", "ignore: [{rule: hyphenated-key, path: ./a-b.fact, reason: vendor}]");
    sandbox.run("lint facts").exits(1);
    sandbox.shell("rm factsd.yml; $FACTSD lint facts").exits(0).on_stdout("1 more ignored");
}

#[test]
fn verbose_says_what_was_used_on_standard_error_alone() {
    let sandbox = Sandbox::with("app.fact", "{\"a\": 1}");
    sandbox.script("facts/run.fact", "echo 1");
    let verbose = sandbox.run("audit facts -v");
    for expected in
        ["the policy is", "factsd.yml", "source (", "reading facts/app.fact", "running", "run.fact"]
    {
        verbose.on_stderr(expected);
    }
    let quiet = sandbox.run("audit facts");
    assert_eq!((quiet.stderr.as_str(), &quiet.stdout), ("", &verbose.stdout));
}

//! What is recognised as a freeze, as a doubt, and as neither.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column, day, freeze};

/// Each row has a file's name and text, the guard's flags, and the verdict.
fn check(policy: &str, rows: &[(&str, &str, &str, &str)]) {
    let mut wrong = Vec::new();
    for (name, text, flags, expected) in rows {
        let verdict = Sandbox::with(name, text).policy(policy).verdict_with(flags);
        if verdict != *expected {
            wrong.push(format!("{name}: {text} {flags} is {verdict}, not {expected}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_stored_case_has_its_verdict() {
    let cases: Value = serde_json::from_str(include_str!("../../../cases/verdicts.json")).unwrap();
    let mut wrong = Vec::new();
    for (name, case) in cases.as_object().unwrap() {
        let sandbox = Sandbox::new();
        for (file, content) in case["files"].as_object().unwrap() {
            let mode = u32::from_str_radix(content["mode"].as_str().unwrap_or("644"), 8).unwrap();
            let path = format!("facts/{file}");
            sandbox.write(&path, content["text"].as_str().unwrap()).chmod(&path, mode);
        }
        let settings = case["policy"].as_object().into_iter().flatten();
        sandbox.policy(&settings.map(|(key, value)| format!("{key}: {value}\n")).collect::<String>());
        let flags: Vec<&str> =
            case["args"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        let verdict = sandbox.verdict_with(&flags.join(" "));
        if !case["verdict"].as_array().unwrap().contains(&json!(verdict)) {
            wrong.push(format!("{name} is {verdict}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn marks_need_no_configuration() {
    check(
        "",
        &[
            ("a.fact", r#"{"no_patch": "yes"}"#, "", "frozen"),
            ("a.fact", "[os]\nskipPatching = true", "", "frozen"),
            ("a.fact", r#"{"patching-disabled": 1}"#, "", "frozen"),
            ("a.fact", r#"{"patching_enabled": "no"}"#, "", "frozen"),
            ("a.fact", r#"{"patching_enabled": true, "do_not_patch": false}"#, "", "clear"),
            ("a.fact", r#"{"do_not_patch": "ask the DBA"}"#, "", "unknown"),
            ("a.fact", r#"{"do_not_patch_until": "2999-01-01"}"#, "", "unknown"),
            ("do_not_patch.fact", "true", "", "frozen"),
            ("pe_patch.fact", r#"{"blocked": true}"#, "", "frozen"),
            ("a.txt", "os_patching.blocked=true", "--dialect facter", "frozen"),
            ("a.fact", r#"{"do_not_reboot": true}"#, "", "frozen"),
            ("a.fact", r#"{"do_not_reboot": true}"#, "--action packages", "clear"),
            ("a.fact", r#"{"no_reboot": true, "frozen": true}"#, "--action packages", "frozen"),
            (
                "a.fact",
                r#"{"frozen": true, "only": "reboot", "no_patch": true}"#,
                "--action packages",
                "frozen",
            ),
            ("a.fact", r#"{"last_minute_freeze": true, "ticket": "CHG1"}"#, "", "frozen"),
            ("a.fact", r#"{"last_minute_freeze": true}"#, "", "clear"),
            ("exception.fact", r#"{"patch_state": "Exempt", "reason": "vendor"}"#, "", "frozen"),
            ("a.fact", r#"{"status": "exempt", "tax_status": "exempt"}"#, "", "clear"),
            ("a.fact", r#"{"freeze": {"reboots": true, "patching": false}}"#, "--action reboot", "frozen"),
            ("a.fact", r#"{"freeze": {"reboots": true, "patching": false}}"#, "--action packages", "clear"),
            ("a.fact", r#"{"tiers": {"hot": 3, "frozen": 2}}"#, "", "clear"),
            ("a.fact", r#"{"patching": {"frozen": 2}}"#, "", "unknown"),
            ("a.fact", r#"{"hold": true, "change": "CHG1"}"#, "", "unknown"),
            ("a.fact", r#"{"patching": {"blocked": true}}"#, "", "unknown"),
            ("a.fact", r#"{"account": {"locked": true}, "maintenance": true}"#, "", "clear"),
            (
                "a.fact",
                r#"{"live_patching_enabled": false, "no_patches": true, "dispatch": false}"#,
                "",
                "clear",
            ),
        ],
    );
}

#[test]
fn a_botched_freeze_of_any_kind_is_unknown() {
    check(
        "",
        &[
            ("a.fact", "[s]\ndbFrozen = true", "", "frozen"),
            ("a.fact", "[s] do_not_patch: yes\na = b", "", "unknown"),
            ("a.fact", r#"{"c": "{:frozen=>true, \"exempt\"=>true}"}"#, "", "unknown"),
            ("a.fact", r#"{"c": "{u'frozen': True}"}"#, "", "unknown"),
            ("a.fact", r#"{"patch_freeze_until": "2999-01-01", "reboot_freeze": false}"#, "", "unknown"),
            ("a.fact", r#"{"exempt_from_patching": true}"#, "", "unknown"),
            ("a.fact", r#"{"freezes": [{"frozen": false}, {"ticket": "CHG1"}]}"#, "", "unknown"),
            ("a.fact", r#"{"db_freeze": "2999-01-01"}"#, "", "unknown"),
            ("a.fact", r#"{"patch_freeze": 2}"#, "", "unknown"),
            ("exception.fact", r#"{"ticket": "CHG1", "tax_exempt": false}"#, "", "unknown"),
            (
                "exception.fact",
                r#"{"a": {"frozen": false}, "b": {"ticket": "CHG1", "reason": "r"}}"#,
                "",
                "unknown",
            ),
            ("exception.fact", r#"{"db": "{% if x %}"}"#, "", "unknown"),
            ("patch-exceptions.fact", r#"{"ticket": "CHG1"}"#, "", "unknown"),
            ("a/b/hold.fact", r#"{"frozen": true}"#, "", "unknown"),
            ("prod/a.json", r#"{"frozen": true}"#, "--dialect facter", "unknown"),
            ("NO_REBOOT", "", "", "unknown"),
            ("a.fact", r#"{"do_not_patch": {"ticket": "CHG1"}}"#, "", "unknown"),
            ("a.fact", r#"{"no_reboot_until": "2999-01-01"}"#, "", "unknown"),
            ("a.fact", r#"{"do_not_pacth": true}"#, "", "unknown"),
            ("a.fact", r#"{"freeze_patching": true}"#, "", "unknown"),
            ("a.fact", r#"{"kernel_freeze": "5.14.0"}"#, "", "unknown"),
            ("a.fact", "[s]\nnote = x\n  enable_patching = false", "", "unknown"),
            ("patching.fact", "[s]\nhold = true # the DBA asked", "", "unknown"),
            (
                "exception.fact",
                r#"{"change_control": {"frozen": true,}}"#,
                "--fact change_control",
                "unknown",
            ),
            ("site.yaml", "a: [", "--dialect facter --fact change_control", "unknown"),
        ],
    );
}

#[test]
fn a_name_that_only_describes_something_is_no_freeze() {
    check(
        "",
        &[
            ("a.fact", "[sshd]\nCanFreeze = yes", "", "clear"),
            (
                "a.fact",
                r#"{"supports_freeze": true, "num_frozen": 1, "max_freeze": 30, "not_frozen": true}"#,
                "",
                "clear",
            ),
            (
                "a.fact",
                r#"{"freeze": "2.5.0", "perl-Storable-freeze": "1:3.21-4", "db_freeze": 900}"#,
                "",
                "clear",
            ),
            (
                "a.fact",
                r#"{"last_freeze": "2020-01-01", "antifreeze_enabled": true, "CONFIG_FREEZER": "on"}"#,
                "",
                "clear",
            ),
            ("a.fact", r#"{"frozen_until": null, "freeze_enabled": false}"#, "", "clear"),
            (
                "patch_status.fact",
                r#"{"blocked": 1, "packages": {"kernel": {"hold": true}}, "no_batch": true}"#,
                "",
                "clear",
            ),
            ("a.fact", r#"{"bob": {"locked": true, "change": "2026-01-01"}}"#, "", "clear"),
            ("java_exception.fact", r#"{"reason": "NullPointer"}"#, "", "clear"),
            (
                "exception.fact",
                r#"{"change_control": {"frozen": false, "ticket": "CHG1", "reason": "r"}, "owner": "a"}"#,
                "",
                "clear",
            ),
            (
                "exception.fact",
                r#"{"change_control": {"frozen": false}, "history": [{"ticket": "A", "reason": "r"}]}"#,
                "",
                "clear",
            ),
            ("backup/exception.fact", r#"{"frozen": true}"#, "", "clear"),
        ],
    );
}

#[test]
fn a_blackout_blocks_while_it_is_in_force_and_ends_by_itself() {
    let dates = r#""start": "2031-03-01", "end": "2031-03-08""#;
    for (name, text) in [
        ("a.fact", format!(r#"{{"blackout_windows": [{{{dates}}}]}}"#)),
        ("a.fact", format!(r#"{{"blackouts": {{"Spring change freeze": {{{dates}}}}}}}"#)),
        ("blackouts.fact", format!("[{{{dates}}}]")),
        ("freeze.fact", format!(r#"{{{dates}, "ticket": "CHG1", "reason": "sale"}}"#)),
        ("a.fact", "[holiday_freeze]\nstart_date = 1 March 2031\nend_date = 8 March 2031".into()),
    ] {
        let sandbox = Sandbox::with(name, &text);
        let verdicts = ["2031-02-28", "2031-03-08", "2031-03-09"]
            .map(|day| sandbox.verdict_with(&format!("--as-of {day}")));
        assert_eq!(verdicts, ["clear", "frozen", "clear"], "{text}");
        for day in ["2031-03-05", "2031-03-09"] {
            assert_eq!(sandbox.rules(&format!("audit facts --as-of {day}")), [""; 0], "{text}");
        }
    }
    let nightly = r#"{"blackout": {"start": "22:00", "end": "06:00"}}"#;
    check(
        "",
        &[
            ("a.fact", nightly, "--as-of 2020-01-01T23:00Z", "frozen"),
            ("a.fact", nightly, "--as-of 2020-01-01T12:00Z", "clear"),
            ("a.fact", r#"{"blackout": {"start": "2020-01-01", "end": "soon"}}"#, "", "unknown"),
            (
                "a.fact",
                r#"{"blackout": {"start": "2020-01-01", "end": "2999-01-01", "enabled": false}}"#,
                "",
                "clear",
            ),
            (
                "a.fact",
                r#"{"freeze": {"frozen": true, "start": "2020-01-01", "end": "2020-02-01"}}"#,
                "",
                "frozen",
            ),
            (
                "a.json",
                r#"{"blackouts": {"Freeze": {"start": "2020-01-01", "end": "2020-02-01"}}}"#,
                "",
                "clear",
            ),
            (
                "exception.fact",
                r#"{"ticket": "CHG1", "blackouts": [{"start": "2020-01-01", "end": "2020-02-01"}]}"#,
                "",
                "unknown",
            ),
        ],
    );
}

#[test]
fn a_groups_flags_add_to_the_sites() {
    let sandbox = Sandbox::with("a.fact", r#"{"parked": true, "sealed": true}"#);
    sandbox
        .policy("flags: [parked]\nhierarchy: ['groups/%{groups}']")
        .write("data/groups/db.yml", "flags: sealed");
    let guard = sandbox.json("guard facts --scope groups=db");
    assert_eq!(column(&guard["exemptions"], "key"), ["a.parked", "a.sealed"]);
}

#[test]
fn the_policy_names_a_sites_own_marks() {
    let policy = "marks:\n- {key: tags.Patch Group, is: [DONOTPATCH, never]}\n\
        - {key: a.s.Rebooting, is: false, only: [reboot]}\n- {key: a.maintenance}\n- {group: appliances}";
    check(
        policy,
        &[
            ("tags.fact", r#"{"Patch Group": "Never"}"#, "", "frozen"),
            ("tags.fact", r#"{"Patch Group": ["wave1", "donotpatch"]}"#, "", "frozen"),
            ("tags.fact", r#"{"Patch Group": "wave1"}"#, "", "clear"),
            ("tags.fact", r#"{"Patch Group": "\"DONOTPATCH\" # CHG1"}"#, "", "frozen"),
            ("a.fact", "[s]\nRebooting = no", "--action reboot", "frozen"),
            ("a.fact", "[s]\nRebooting = no", "--action packages", "clear"),
            ("a.fact", "[s]\nRebooting = ask", "", "unknown"),
            ("a.fact", r#"{"maintenance": true, "ticket": "CHG1"}"#, "", "frozen"),
            ("a.fact", "{}", "--scope groups=web,appliances", "frozen"),
            ("a.fact", "{}", "--scope groups=no-patch", "frozen"),
        ],
    );
    for (mark, cause) in [
        ("{is: true}", "exactly one of"),
        ("{key: a, onyl: reboot}", "did you mean `only`"),
        ("{key: a, only: [restart]}", "`packages` and `reboot`"),
    ] {
        Sandbox::new().policy(&format!("marks: [{mark}]")).run("guard facts").exits(2).on_stderr(cause);
    }
}

#[test]
fn the_line_that_the_guard_and_the_note_print_works_when_pasted() {
    let sandbox = Sandbox::with("billing.fact", r#"{"tax_exempt": true, "a[": {"forzen": 1}}"#);
    let guard = sandbox.json("guard facts");
    let (_, line) = guard["help"][0].as_str().unwrap().split_once("factsd.yml: ").unwrap();
    assert!(guard["msg"].as_str().unwrap().contains("billing.tax_exempt"));
    assert_eq!(sandbox.policy(line).verdict(), "clear");

    let sandbox = Sandbox::with("os.fact", r#"{"auto_reboot": false, "reboot_required": false}"#);
    let findings = &sandbox.json("audit facts")["findings"];
    assert_eq!((column(findings, "key"), sandbox.verdict()), (vec!["os.auto_reboot".into()], "clear".into()));
    let (_, line) = findings[0]["help"].as_str().unwrap().split_once("factsd.yml: ").unwrap();
    assert_eq!(sandbox.policy(line).verdict_with("--action reboot"), "frozen");
}

#[test]
fn no_unrelated_key_or_file_makes_a_host_clear() {
    let blocking = [
        json!({"frozen": true}),
        json!({"forzen": true}),
        json!({"frozen": "maybe"}),
        json!({"no_patch": true}),
        json!({"freeze_active": true, "ticket": "CHG1"}),
        json!({"frozen_until": "2999-01-01"}),
        json!({"status": "frozen", "ticket": "CHG1"}),
        json!({"locked": true, "ticket": "CHG1"}),
        json!({"freeze": {"start": "2020-01-01"}}),
        json!({"c": "{'frozen': True}"}),
        json!({"freeze": {"ticket": "CHG1", "expires": "2999-01-01"}}),
        json!({"frozen": true, "until": "2001-01-01"}),
    ];
    let unrelated = [
        ("tax_exempt", json!(false)),
        ("cgroup_frozen", json!(0)),
        ("CanFreeze", json!("no")),
        ("no_reboot", json!(false)),
        ("pip_freeze", json!("a==1")),
        ("billing", json!({"vat_exempt": false})),
        ("enabled", json!(false)),
        ("cx_Freeze", json!("6.15")),
        ("reboot_required", json!(false)),
        ("db_only", json!("reboot")),
    ];
    let (mut random, sandbox) = (fastrand::Rng::with_seed(11), Sandbox::new());
    for host in 0..600 {
        let mut fact = blocking[host % blocking.len()].clone();
        for _ in 0..random.usize(1..4) {
            let (key, value) = random.choice(&unrelated).unwrap();
            let is_inner = fact["freeze"].is_object() && random.bool();
            (if is_inner { &mut fact["freeze"] } else { &mut fact })[key] = value.clone();
            sandbox.write(&format!("hosts/{host}/{key}.fact"), json!({*key: value}).to_string());
        }
        let name = random.choice(["exception", "ops"]).unwrap();
        sandbox.write(&format!("hosts/{host}/{name}.fact"), fact.to_string());
    }
    let register = sandbox.shell("$FACTSD exemptions hosts/* --format json").json();
    assert_eq!((&register["summary"]["hosts"], &register["clear"]), (&json!(600), &json!([])));
}

#[test]
fn narrowing_to_a_broken_fact_is_never_clear() {
    let whole = freeze("CHG1", &day(9));
    let mut wrong = Vec::new();
    for end in (0..whole.len()).step_by(7) {
        for (name, flags) in [
            ("exception.fact", "--fact exception"),
            ("exception.fact", "--fact change_control"),
            ("site.json", "--dialect facter --fact change_control"),
        ] {
            if Sandbox::with(name, &whole[..end]).verdict_with(flags) != "unknown" {
                wrong.push(format!("{flags}: {}", &whole[..end]));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn huge_inputs_get_a_verdict_within_1_gib() {
    let within_1_gib = |sandbox: &Sandbox, flags: &str| {
        sandbox.shell(&format!("ulimit -v 1048576; $FACTSD guard facts {flags} --format json")).json()
    };
    let bulky = Sandbox::with("exception.fact", r#"{"frozen": false}"#);
    for number in 0..8 {
        bulky.write(&format!("facts/bulk{number}.fact"), json!(["x".repeat(15 << 20)]).to_string());
    }
    assert_eq!(within_1_gib(&bulky, "--fact exception")["verdict"], "clear");
    assert!(within_1_gib(&bulky, "")["msg"].as_str().unwrap().contains("total limit"));
    assert_eq!(within_1_gib(&bulky, "--max-total 130MiB")["verdict"], "clear");

    let under_a_long_key = json!({"k".repeat(100_000): vec![json!({"frozen": true}); 10_000]});
    assert_eq!(within_1_gib(&Sandbox::with("a.fact", under_a_long_key.to_string()), "")["verdict"], "frozen");

    let mut nested = r#"{"frozen": true}"#.to_owned();
    for _ in 0..200 {
        nested = format!("{{\"a\": \"{}\"}}", nested.replace('\\', "\\u005c").replace('"', "\\u0022"));
    }
    assert_eq!(within_1_gib(&Sandbox::with("a.fact", nested), "")["verdict"], "unknown");
}

#[test]
fn each_of_thousands_of_dotted_flags_has_its_own_fields() {
    let lines: String = (0..5000)
        .map(|number| format!("svc{number}.frozen=true\nsvc{number}.ticket=CHG{number}\n"))
        .collect();
    let guard = Sandbox::with("a.txt", lines).json("guard facts --dialect facter");
    let expected: Vec<String> = (0..5000).map(|number| format!("CHG{number}")).collect();
    assert_eq!(column(&guard["exemptions"], "ticket"), expected);
}

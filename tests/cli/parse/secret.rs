//! No secret reaches a survey or a report, and masking changes no finding and no verdict.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column};
use crate::surveyor::sha256;

const CASES: &str = include_str!("../../cases/secrets.txt");
const PLANTED: [&str; 2] = ["PLANTED", "73519046"];
const POLICY: &str = "
calendar: [{reason: 'see https://me:PLANTED@wiki', starts: 2099-01-01, expires: 2099-01-02}]
ignore: [{rule: slow-script, reason: 'token=PLANTED'}]
schemas: {json: {properties: {PGPASSWORD: {type: number}}}, forms: {properties: {api_keys: {uniqueItems: true}}}}";

const PLAYBOOK: &str = r#"
- hosts: all
  tasks:
  - copy: {dest: /etc/ansible/facts.d/a.fact, content: '{"token": "PLANTED",}'}
  - copy: {dest: /etc/ansible/facts.d/api_token.fact, content: PLANTED}
  - ini_file: path=/etc/ansible/facts.d/db.fact section=db option=password value=PLANTED%a
  - {debug: {}, when: "ansible_local.db.db.password == 'PLANTED'"}
"#;

/// Each file's name with any mode, and its text.
fn cases() -> impl Iterator<Item = (&'static str, &'static str)> {
    CASES.strip_prefix("--- ").unwrap().split("\n--- ").map(|case| case.split_once('\n').unwrap())
}

fn planted() -> Sandbox {
    let sandbox = Sandbox::new();
    for (header, text) in cases() {
        let (name, mode) = header.split_once(' ').unwrap_or((header, "644"));
        let path = format!("facts/{name}");
        sandbox
            .write(&path, format!("{}\n", text.trim_end()))
            .chmod(&path, u32::from_str_radix(mode, 8).unwrap());
    }
    let utf16 = "\u{feff}{\"password\": \"PLANTED\"}".encode_utf16().flat_map(u16::to_le_bytes);
    sandbox.write("facts/utf16.fact", Vec::from_iter(utf16)).policy(POLICY);
    sandbox
}

impl Sandbox {
    /// Surveys `facts` as the host db01, and returns the survey's path.
    fn survey_of_facts(&self, dialect: &str) -> String {
        let policy = json!({"owners": [nix::unistd::geteuid().as_raw()]});
        let arguments = json!({"_ansible_module_name": "survey", "fact_path": "facts", "dialect": dialect, "policy": policy});
        let evidence =
            self.write("arguments", arguments.to_string()).run("arguments").json()["evidence"].take();
        let variables = json!({"app": {"password": "PLANTED"}, "maintenance": "ftp://me:PLANTED@host"});
        let now = jiff::Timestamp::now().as_millisecond() as f64 / 1000.0;
        let answer = json!({"observed": now, "variables": variables, "evidence": evidence});
        let plan =
            json!({"started": now, "hosts": ["db01"], "groups": {}, "inventory": ["hosts"], "slice": false});
        self.write(&format!("spool/{}.host", sha256("db01")), answer.to_string());
        self.write("spool/roster.json", plan.to_string()).write("spool/finished", "");
        self.run("internal assemble spool surveys").json()["path"].as_str().unwrap().into()
    }

    fn findings_in_files(&self, arguments: &str) -> Vec<String> {
        let report = self.json(&format!("audit {arguments}"));
        let findings =
            report["findings"].as_array().unwrap().iter().filter(|found| found["path"] != "inventory");
        let place = |found: &Value| {
            ["path", "line", "column", "rule", "key", "message"].map(|name| found[name].to_string())
        };
        findings.map(|found| place(found).join(" ")).collect()
    }
}

fn leaks_in(text: &str) -> Vec<String> {
    let text = text.replace("\\u0000", "").replace("\\u{0}", "");
    let around = |(at, _)| text[text.floor_char_boundary(usize::saturating_sub(at, 60))..at].to_owned();
    PLANTED.iter().flat_map(|secret| text.match_indices(secret).map(around)).collect()
}

#[test]
fn a_survey_holds_no_secret_and_gives_the_findings_of_the_real_files() {
    for dialect in ["ansible", "facter"] {
        let sandbox = planted();
        let survey = sandbox.survey_of_facts(dialect);
        let stored = sandbox.read(&survey);
        assert_eq!(leaks_in(&stored), [""; 0]);
        assert!(!stored.contains("withheld"), "{stored}");
        let (real, masked) = (
            sandbox.findings_in_files(&format!("facts --dialect {dialect}")),
            sandbox.findings_in_files("surveys"),
        );
        let missing_from = |one: &[String], other: &[String]| -> Vec<String> {
            other.iter().filter(|finding| !one.contains(finding)).cloned().collect()
        };
        assert!(real.len() > 20);
        assert_eq!((missing_from(&masked, &real), missing_from(&real, &masked)), (vec![], vec![]));
        sandbox.run("verify surveys").exits(0);
        assert_eq!(sandbox.read("surveys/.gitignore").lines().last(), Some("*"));
    }
}

#[test]
fn only_the_commands_that_ask_for_values_show_a_secret() {
    let sandbox = planted();
    sandbox.survey_of_facts("ansible");
    sandbox.write(
        "cache/db02",
        json!({"ansible_local": sandbox.run("collect facts --on-error warn").json()}).to_string(),
    );
    sandbox.write("events.json", r#"{"plays": [{"tasks": [{"hosts": {"db03": {"unreachable": true, "msg": "no http://me:PLANTED@proxy"}}}]}]}"#);
    sandbox.write("repo/site.yml", PLAYBOOK);
    let mut lines = vec![
        "guard facts",
        "guard facts --format json",
        "audit facts --dialect facter",
        "lint facts --run",
        "lint repo",
        "lint facts --diff --unsafe-fixes",
        "lint facts --write-baseline baseline.json",
        "lookup calendar --explain",
        "history surveys",
        "history surveys --format json",
        "diff cache facts",
        "query @verdict:* facts",
        "override facts --ticket INC1 --reason token=PLANTED --for 1h",
        "freeze facts --ticket CHG1 --for 9d",
        "thaw facts --ticket CHG1",
    ]
    .into_iter()
    .map(String::from)
    .collect::<Vec<_>>();
    for source in ["facts", "surveys", "cache", "events.json"] {
        let audits = ["text", "json", "html", "sarif", "github", "gitlab", "junit", "prometheus"];
        lines.splice(..0, audits.map(|format| format!("audit {source} --format {format}")));
        lines.splice(
            ..0,
            ["text", "json", "csv"].map(|format| format!("exemptions {source} --format {format}")),
        );
    }
    for line in lines {
        let run = sandbox.run(&format!("{line} -v"));
        assert_ne!(run.code, 2, "{line}: {}", run.stderr);
        assert_eq!(leaks_in(&(run.stdout + &run.stderr)), [""; 0], "{line}");
    }
    for file in ["baseline.json", "facts/.factsd/journal.jsonl", "facts/.factsd/override.json"] {
        assert_eq!(leaks_in(&sandbox.read(file)), [""; 0], "{file}");
    }
    sandbox.run("collect facts --get json.db.password --on-error warn").on_stdout("PLANTED");
    sandbox.run("query json.db.password:PLANTED facts --show json.db.password").on_stdout("PLANTED");
}

#[test]
fn a_secret_that_is_itself_the_fault_stays_one() {
    let sandbox = Sandbox::with("app.fact", r#"{"password": 073519046}"#);
    assert_eq!(leaks_in(&sandbox.read(&sandbox.survey_of_facts("ansible"))), [""; 0]);
    assert!(sandbox.rules("audit surveys").contains(&"unparsable".into()));
}

#[test]
fn extending_a_freeze_writes_no_mask_into_its_file() {
    let sandbox = Sandbox::new();
    sandbox.run("freeze facts --ticket CHG1 --reason token=PLANTED --for 1d").exits(0);
    sandbox.run("freeze facts --ticket CHG1 --for 9d").exits(0);
    sandbox.run("freeze facts --ticket CHG2 --replaces CHG1 --for 9d").exits(0);
    assert!(sandbox.read("facts/exception.fact").contains("token=PLANTED"));
}

#[test]
fn what_only_sounds_like_a_secret_is_stored_as_it_is() {
    let text = json!({
        "token_ttl": 3600, "password_max_days": 365, "max_tokens": 4096, "bypass": "cache", "keyboard": "de-latin1",
        "secret_path": "/etc/app", "password_authentication": "no", "pass_count": 1200, "public_key": "ssh-ed25519 AAAA",
        "key": "value", "vault": {"address": "https://vault:8200/v1/a@b"}, "git": "ssh://git@example.org/a", "tokenizer": "bpe",
        "salt": {"role": "master"}, "ssl_key_size": 4096, "ssh_key_fingerprint": "SHA256:abc", "token_expires_in": 3600,
        "run": "docker run -u 1000:1000 docker://nginx:1.25@sha256:abc",
        "password": "{{ vault_password }}", "frozen": true, "ticket": "CHG1", "reason": "new password: ask storage",
    });
    let sandbox = Sandbox::with("app.fact", text.to_string());
    let survey = sandbox.read(&sandbox.survey_of_facts("ansible"));
    let record: Value = serde_json::from_str(survey.lines().last().unwrap()).unwrap();
    assert_eq!(record["evidence"]["files"][0]["outcome"]["read"], json!({"text": text.to_string()}));
}

#[test]
fn a_change_of_a_masked_value_is_seen_and_a_question_about_one_is_unknown() {
    let fact = |password: &str| format!(r#"{{"password": "{password}", "tier": "gold"}}"#);
    let sandbox = Sandbox::with("app.fact", fact("hunter2"));
    sandbox.script("facts/live.fact", "cat live.json").write("live.json", fact("hunter2"));
    sandbox.write("repo/facts.d/app.fact", fact("hunter2"));
    let first = sandbox.survey_of_facts("ansible");
    let is_drifted = || sandbox.rules("audit surveys --repo repo").contains(&"drifted-file".into());
    assert!(!is_drifted());
    sandbox.run(&format!("diff {first} facts --scope host=db01")).exits(0);
    sandbox.run("query app.password:hunter2 surveys").exits(1).on_stderr("db01");
    sandbox.run("query app.tier:gold surveys").exits(0);

    sandbox
        .write("facts/app.fact", fact("hunter3"))
        .write("live.json", fact("hunter3").replace("gold", "iron"));
    let second = sandbox.survey_of_facts("ansible");
    assert_eq!(
        column(&sandbox.json(&format!("diff {first} {second}"))["changes"], "key"),
        ["app.fact", "live.tier", "live.fact"]
    );
    assert!(is_drifted());
    sandbox.policy("marks: [{key: app.password, is: hunter3}]").run("exemptions surveys").exits(3);
}

#[test]
fn however_a_file_is_damaged_it_keeps_its_shape_and_masking_never_mends_it() {
    let mut random = fastrand::Rng::with_seed(7);
    let texts: Vec<&str> =
        cases().filter(|(name, _)| name.ends_with(".fact")).map(|(_, text)| text).collect();
    let (sandbox, mut damaged) = (Sandbox::new(), Vec::new());
    for number in 0..3000 {
        let mut characters: Vec<char> = random.choice(&texts).unwrap().chars().collect();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..characters.len());
            let inserted =
                random.choice("\"'\\:=,{}[]%# \né@-|".chars().collect::<Vec<_>>()).filter(|_| random.bool());
            characters.splice(at..at + random.usize(..2), inserted);
        }
        damaged.push(String::from_iter(characters));
        sandbox.write(&format!("facts/{number:04}{}.fact", ["", "_secrets"][number % 2]), &damaged[number]);
    }
    let survey = sandbox.read(&sandbox.survey_of_facts("ansible"));
    let record: Value = serde_json::from_str(survey.lines().last().unwrap()).unwrap();
    let shape = |text: &str| text.split('\n').map(|line| line.chars().count()).collect::<Vec<_>>();
    let is_json = |text: &str| serde_json::from_str::<Value>(text).is_ok();
    for (file, real) in record["evidence"]["files"].as_array().unwrap().iter().zip(&damaged) {
        match file["outcome"]["read"]["text"].as_str() {
            Some(masked) => {
                assert_eq!((shape(masked), is_json(masked)), (shape(real), is_json(real)), "{real}\n{masked}")
            }
            None => assert!(!is_json(real) && file["outcome"] == "withheld", "{real}"),
        }
    }
}

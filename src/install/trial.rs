//! Runs a real play through the user's own Ansible, on hosts that are folders in a temporary directory.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::parse::secret;
use crate::sys::{accounts, ansible, directory};

const PROGRAM: &str = "ansible-playbook";
const HOSTS: [&str; 3] = ["factsd-clear", "factsd-frozen", "factsd-marked"];
/// The trial must not prompt, fill a fact cache, or be reported to anyone as a run.
const ENVIRONMENT: [(&str, &str); 7] = [
    ("ANSIBLE_ASK_PASS", "false"),
    ("ANSIBLE_ASK_VAULT_PASS", "false"),
    ("ANSIBLE_BECOME_ASK_PASS", "false"),
    ("ANSIBLE_CACHE_PLUGIN", "memory"),
    ("ANSIBLE_CALLBACKS_ENABLED", "default"),
    ("ANSIBLE_RETRY_FILES_ENABLED", "false"),
    ("ANSIBLE_STDOUT_CALLBACK", "default"),
];

pub struct Trial {
    /// Whether factsd gathered the facts, which shows in that it needed no Python.
    pub has_gathered: bool,
    pub changed_the_clear_host: bool,
    pub changed_a_frozen_host: bool,
    /// The errors that Ansible printed, or why enforcement held the clear host back.
    pub errors: String,
}

pub fn run() -> Result<Trial> {
    let directory = directory::private("factsd-doctor-")?;
    let work = directory.path();
    lay_out(work).with_context(|| format!("cannot write in {}", work.display()))?;
    let mut command = ansible::command(PROGRAM);
    command.arg("--inventory").arg(work.join("hosts.json")).arg(work.join("play.yml"));
    let output = command
        .envs(ENVIRONMENT)
        .stdin(Stdio::null())
        .output()
        .with_context(|| ansible::not_started(PROGRAM))?;

    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let is_about_the_clear_host = |line: &str| line.trim_start().starts_with(&format!("{},", HOSTS[0]));
    let after_gathering = printed.split_once("TASK [Change]").map_or(&*printed, |(_, rest)| rest);
    let errors = after_gathering
        .lines()
        .filter(|line| line.contains("ERROR") || line.starts_with("fatal") || is_about_the_clear_host(line));
    let has = |host: &str, file: &str| work.join(host).join(file).exists();
    Ok(Trial {
        has_gathered: has(HOSTS[0], "gathered"),
        changed_the_clear_host: has(HOSTS[0], "changed"),
        changed_a_frozen_host: HOSTS[1..].iter().any(|host| has(host, "changed")),
        errors: secret::masked_prose(&Vec::from_iter(errors.take(3)).join(" ")).into(),
    })
}

/// One host is frozen by a fact, and one by a mark in the inventory. The site's own policy has no say in either.
fn lay_out(work: &Path) -> std::io::Result<()> {
    let host = |name: &str| {
        (name.to_owned(), json!({"factsd_fact_path": work.join(name), "no_patch": name == HOSTS[2]}))
    };
    let variables = json!({
        "ansible_connection": "local", "ansible_become": false, "ansible_python_interpreter": "/nonexistent",
        "factsd_config": work.join("policy.yml"),
    });
    let touch = |file: &str| format!("touch {{{{ factsd_fact_path | quote }}}}/{file}");
    let tasks = json!([
        {"gather_facts": {"gather_subset": ["!all", "!min", "local"]}, "register": "gathered", "ignore_errors": true},
        {"name": "Change", "raw": touch("changed")},
        {"raw": touch("gathered"), "when": "gathered is succeeded"},
    ]);
    for name in HOSTS {
        fs::create_dir(work.join(name))?;
    }
    let files: [(&str, Value); 4] = [
        ("factsd-frozen/exception.fact", json!({"frozen": true, "reason": "a trial"})),
        ("policy.yml", json!({"owners": [accounts::own_uid()]})),
        ("hosts.json", json!({"all": {"hosts": Value::from_iter(HOSTS.map(host)), "vars": variables}})),
        ("play.yml", json!([{"hosts": "all", "gather_facts": false, "tasks": tasks}])),
    ];
    files.iter().try_for_each(|(name, content)| fs::write(work.join(name), content.to_string()))
}

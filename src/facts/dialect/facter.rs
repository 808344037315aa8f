//! Facter 4's external facts.

use std::path::{Path, PathBuf};
use std::process::Command;

use nix::errno::Errno;

use super::custom;
use super::descriptor::{Descriptor, KnownSoFar, Layout, Role};
use super::flat::{self, Parsed};
use crate::facts::cause::Cause;
use crate::facts::evidence::{Directory, File, Outcome};
use crate::facts::fault::{Fault, SetupResponse};
use crate::facts::options::Options;
use crate::facts::script;
use crate::facts::snapshot::Fact;
use crate::facts::stat::Mode;
use crate::facts::value::FactValue;
use crate::parse::document::{Limits, Mapping, Repeat};
use crate::parse::fact::Syntax;
use crate::parse::value::{Entry, Node, Value};
use crate::parse::{facter, yaml};
use crate::sys::{accounts, path};

/// The name under which the environment appears among the files.
const ENVIRONMENT: &str = "(FACTER_* variables)";

/// Those of every build of Facter. Only root reads these.
const SYSTEM_DIRECTORIES: [&str; 4] = [
    "/etc/puppetlabs/facter/facts.d",
    "/etc/facter/facts.d",
    "/usr/local/etc/facter/facts.d",
    "/opt/puppetlabs/facter/facts.d",
];
/// Puppet's `pluginfactdest`, to which it copies its modules' facts: upstream's, Debian's and older builds'.
const PUPPET_DIRECTORIES: [&str; 3] =
    ["/opt/puppetlabs/puppet/cache/facts.d", "/var/cache/puppet/facts.d", "/var/lib/puppet/facts.d"];
const USER_DIRECTORIES: [&str; 3] =
    ["~/.facter/facts.d", "~/.puppetlabs/opt/facter/facts.d", "~/.puppetlabs/opt/puppet/cache/facts.d"];

pub static DESCRIPTOR: Descriptor = Descriptor {
    fact_key: "factsd_facter",
    data_suffix: ".yaml",
    layout: Layout::SeveralFactsPerFile,
    has_layers: false,
    default_directories,
    roots_directories: &SYSTEM_DIRECTORIES,
    // In Facter, the first directory wins.
    in_reading_order: |paths| paths.iter().rev().cloned().collect(),
    read_last: None,
    role,
    run_script,
    other_sources,
    fact,
};

fn default_directories() -> Vec<PathBuf> {
    if accounts::own_uid() == 0 {
        SYSTEM_DIRECTORIES.iter().chain(&PUPPET_DIRECTORIES).map(PathBuf::from).collect()
    } else {
        USER_DIRECTORIES.map(|directory| path::expand(directory).into()).into()
    }
}

fn ending(name: &str) -> String {
    name.rsplit_once('.').map(|(_, ending)| ending.to_lowercase()).unwrap_or_default()
}

fn role(path: &Path, mode: Mode) -> Role {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if name.starts_with('.') {
        return Role::Ignored;
    }
    match ending(&name).as_str() {
        "yaml" | "json" | "txt" => Role::Data,
        "bat" | "cmd" | "com" | "exe" => Role::Ignored,
        _ if mode.anyone_executes() && !mode.is_directory() => Role::Script,
        _ => Role::Ignored,
    }
}

/// Facter gives a script with no `#!` to the shell.
fn run_script(path: &Path, options: &Options) -> Outcome {
    let locale = [("LC_ALL", "C"), ("LANG", "C")];
    match script::run(Command::new(path).envs(locale), options) {
        Outcome::NotStarted { errno } if errno == Errno::ENOEXEC as i32 => {
            script::run(Command::new("/bin/sh").arg(path).envs(locale), options)
        }
        outcome => outcome,
    }
}

fn other_sources(external: KnownSoFar, options: &Options) -> Vec<File> {
    custom::resolve(external, options).into_iter().chain(environment()).collect()
}

fn environment() -> Option<File> {
    let mut facts = Mapping::default();
    for (variable, value) in std::env::vars_os() {
        if let Some(name) = fact_name_in(&variable.to_string_lossy().to_lowercase()) {
            facts.insert(Entry::new(name, Node::text(value.to_string_lossy())));
        }
    }
    if facts.entries.is_empty() {
        return None;
    }
    let json = Node::map(facts.entries).to_json();
    Some(File::new(ENVIRONMENT, Outcome::Read(json.into_bytes().into())))
}

/// `role`, for the variable `facter_role` or `facterrole`.
fn fact_name_in(variable: &str) -> Option<&str> {
    let rest = variable.strip_prefix("facter")?;
    let name = rest.strip_prefix('_').unwrap_or(rest);
    let is_word = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    (is_word && !name.is_empty()).then_some(name)
}

fn fact(file: File, directories: &[Directory], limits: Limits) -> Fact {
    let mut fact = flat::fact(file, directories, limits, parse);
    let file = &fact.file;
    match (&mut fact.fault, &file.outcome) {
        // With no `#!` it would go to the shell, so nothing is known to be wrong with it.
        (Some(fault), Outcome::Skipped) if !file.script.as_ref().is_some_and(|line| line.contains("#!")) => {
            fault.cause = Cause::NotRun;
        }
        (Some(fault), Outcome::Ran { stderr, .. }) if file.name == custom::NAME => {
            fault.cause = Cause::CustomFactsFailed(custom::first_error(&stderr.text).into());
        }
        (None, _) if ending(&file.name) == "yaml" && yaml::has_second_document(file.text()) => {
            fact.fault = Some(Fault::new(Cause::SecondDocument, SetupResponse::Hides));
        }
        _ => {}
    }
    lower_case_names(&mut fact);
    fact
}

/// Of two names that then agree, the first wins. A null gives way to other files.
fn lower_case_names(fact: &mut Fact) {
    let Some(FactValue::Own(Node { value: Value::Map(entries), .. })) = &mut fact.value else { return };
    let mut names = Mapping::default();
    for entry in entries.drain(..).filter(|entry| !entry.node.is_null()) {
        let entry = Entry { key: entry.key.to_lowercase(), ..entry };
        if names.place(&entry.key).is_some() {
            fact.repeats.push(Repeat { path: entry.key.to_string(), again: entry.key_span, lost: entry });
        } else {
            names.insert(entry);
        }
    }
    *entries = names.entries;
}

fn parse(file: &File, limits: Limits) -> Parsed {
    let text = file.text();
    if file.name == ENVIRONMENT || file.name == custom::NAME {
        return Ok((Syntax::Json, facter::json_file(text, limits)?));
    }
    match ending(&file.name).as_str() {
        "json" => Ok((Syntax::Json, facter::json_file(text, limits)?)),
        "yaml" => Ok((Syntax::Json, facter::yaml_file(text, limits)?)),
        "txt" => Ok((Syntax::Ini, facter::key_values(text))),
        _ => parse_output(text.trim(), limits),
    }
}

/// A script's output is YAML if that gives a mapping, and `key=value` lines otherwise.
fn parse_output(text: &str, limits: Limits) -> Parsed {
    let lines = facter::key_values(text);
    match facter::yaml_output(text, limits) {
        Ok(document) if document.root.is_map() => Ok((Syntax::Json, document)),
        Err(error) if lines.root.entries().is_empty() => Err(error),
        _ => Ok((Syntax::Ini, lines)),
    }
}

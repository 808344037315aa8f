//! Facter 4's external facts.

use std::path::PathBuf;

use super::Role;
use super::flat::{self, Parsed};
use crate::evidence::{Directory, File, Mode, Outcome};
use crate::parse::fact::Syntax;
use crate::parse::{Limits, Mapping, Repeat, facter, yaml};
use crate::snapshot::{Fact, Fault, FaultKind, Stock};
use crate::sys::expand;
use crate::text::brief;
use crate::value::{Entry, Node, Value};

/// The names under which these two sources appear among the files.
pub const ENVIRONMENT: &str = "(FACTER_* variables)";
pub const CUSTOM: &str = "(custom facts)";

/// Those of every build of Facter. The first wins, and only root reads the system's.
pub fn directories() -> Vec<PathBuf> {
    let paths: &[&str] = match nix::unistd::geteuid().is_root() {
        true => &[
            "/etc/puppetlabs/facter/facts.d",
            "/etc/facter/facts.d",
            "/usr/local/etc/facter/facts.d",
            "/opt/puppetlabs/facter/facts.d",
        ],
        false => &["~/.facter/facts.d", "~/.puppetlabs/opt/facter/facts.d"],
    };
    paths.iter().map(|path| expand(path).into()).collect()
}

fn ending(name: &str) -> String {
    name.rsplit_once('.').map(|(_, ending)| ending.to_lowercase()).unwrap_or_default()
}

pub fn role(name: &str, mode: Mode) -> Role {
    match ending(name).as_str() {
        _ if name.starts_with('.') => Role::Ignored,
        "yaml" | "json" | "txt" => Role::Data,
        "bat" | "cmd" | "com" | "exe" => Role::Ignored,
        _ if mode.anyone_executes() && !mode.is_directory() => Role::Script,
        _ => Role::Ignored,
    }
}

pub fn environment() -> Option<File> {
    let mut variables = Mapping::default();
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy().to_lowercase();
        let fact = name.strip_prefix("facter").map(|rest| rest.strip_prefix('_').unwrap_or(rest));
        if let Some(fact) = fact.filter(|fact| {
            !fact.is_empty() && fact.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        }) {
            variables.insert(Entry::new(fact, Node::text(value.to_string_lossy())));
        }
    }
    (!variables.entries.is_empty()).then(|| {
        File::new(ENVIRONMENT, Outcome::Read(Node::map(variables.entries).to_json().into_bytes().into()))
    })
}

pub fn fact(file: File, directories: &[Directory], limits: Limits) -> Fact {
    let mut fact = flat::fact(file, directories, limits, |file, text| parse(file, text, limits));
    // A script that was not run needs no `#!`, since Facter falls back on `sh`.
    if matches!(fact.file.outcome, Outcome::Skipped)
        && !fact.file.script.as_ref().is_some_and(|head| head.contains("#!"))
    {
        fact.fault.iter_mut().for_each(|fault| fault.kind = FaultKind::Skipped);
    }
    if fact.fault.is_none()
        && ending(&fact.file.name) == "yaml"
        && yaml::has_second_document(fact.file.text())
    {
        let cause = "it has a second YAML document, which Facter does not read";
        fact.fault =
            Some(Fault::new(FaultKind::Unparsable, Stock::Hides, cause, "remove the `---` between them"));
    }
    if let (CUSTOM, Outcome::Ran { stderr, .. }, Some(fault)) =
        (&*fact.file.name, &fact.file.outcome, &mut fact.fault)
    {
        let said =
            stderr.text.lines().find_map(|line| line.split_once(" ERROR ")).map_or("", |(_, said)| said);
        fault.cause = format!(
            "Facter could not resolve them all: {}",
            brief(said.split_once(" - ").map_or(said, |(_, said)| said))
        );
        fault.help = "run `facter --custom-dir DIR` on the host, and mend what it reports".into();
    }
    if let Some(Node { value: Value::Map(entries), .. }) = &mut fact.value {
        // Names are lower-cased, and of two that then agree, the first wins. A null gives way to other files.
        let mut names = Mapping::default();
        for entry in entries.drain(..).filter(|entry| !entry.node.is_null()) {
            let entry = Entry { key: entry.key.to_lowercase(), ..entry };
            match names.place(&entry.key) {
                Some(_) => fact.repeats.push(Repeat {
                    path: entry.key.to_string(),
                    again: entry.key_span,
                    lost: entry,
                }),
                None => _ = names.insert(entry),
            }
        }
        *entries = names.entries;
    }
    fact
}

fn parse(file: &File, text: &str, limits: Limits) -> Parsed {
    let typed = |document| (Syntax::Json, document);
    match ending(&file.name).as_str() {
        _ if file.name == ENVIRONMENT || file.name == CUSTOM => facter::json_file(text, limits).map(typed),
        "json" => facter::json_file(text, limits).map(typed),
        "yaml" => facter::yaml_file(text, limits).map(typed),
        "txt" => Ok((Syntax::Ini, facter::key_values(text))),
        _ => {
            let lines = facter::key_values(text.trim());
            match facter::yaml_output(text.trim(), limits) {
                Ok(document) if document.root.is_map() => Ok(typed(document)),
                Err(error) if lines.root.entries().is_empty() => Err(error),
                _ => Ok((Syntax::Ini, lines)),
            }
        }
    }
}

//! Sysinspect's custom traits: `traits/*.cfg`, then `functions/`.

use std::path::{Path, PathBuf};

use super::descriptor::{Descriptor, Layout, Role};
use super::flat::{self, Parsed};
use crate::facts::cause::FaultKind;
use crate::facts::evidence::{Directory, File};
use crate::facts::script;
use crate::facts::snapshot::Fact;
use crate::facts::stat::Mode;
use crate::parse::document::{Limits, SyntaxError};
use crate::parse::fact::Syntax;
use crate::parse::value::Span;
use crate::parse::{json, scalar, yaml};

/// Written by the master.
const MASTER: &str = "master.cfg";

pub static DESCRIPTOR: Descriptor = Descriptor {
    fact_key: "factsd_sysinspect",
    data_suffix: ".cfg",
    layout: Layout::SeveralFactsPerFile,
    has_layers: true,
    default_directories: || vec!["/etc/sysinspect".into()],
    in_reading_order: |roots| roots.iter().flat_map(|root| directories_in(root)).collect(),
    roots_directories: &[],
    read_last: Some(MASTER),
    role,
    run_script: script::run_directly,
    other_sources: |_, _| Vec::new(),
    fact,
};

/// A root's two directories, unless the path is one of them, or is something that must be reported.
fn directories_in(root: &Path) -> Vec<PathBuf> {
    let inner = ["traits", "functions"];
    if inner.iter().any(|name| root.ends_with(name)) || !root.is_dir() {
        vec![root.into()]
    } else {
        inner.map(|name| root.join(name)).into()
    }
}

fn role(path: &Path, mode: Mode) -> Role {
    let is_function = path.parent().is_some_and(|parent| parent.ends_with("functions"));
    if is_function && mode.anyone_executes() && !mode.is_directory() {
        Role::Script
    } else if !is_function && path.as_os_str().as_encoded_bytes().ends_with(b".cfg") {
        Role::Data
    } else {
        Role::Ignored
    }
}

fn fact(file: File, directories: &[Directory], limits: Limits) -> Fact {
    let mut fact = flat::fact(file, directories, limits, parse);
    if fact.has_fault(FaultKind::ScriptFailed) {
        fact.value = None;
    }
    // Sysinspect creates this file with nothing but a comment.
    if fact.has_fault(FaultKind::Empty) && fact.file.name == MASTER {
        fact.fault = None;
    }
    fact
}

fn parse(file: &File, limits: Limits) -> Parsed {
    let text = file.text();
    if file.script.is_some() {
        return Ok((Syntax::Json, json::parse(text, limits.depth)?));
    }
    let document = yaml::parse(text, scalar::core, limits)?;
    document.refuse_repeats()?;
    if yaml::has_second_document(text) {
        return Err(SyntaxError::new("it has a second YAML document", Span::default()));
    }
    Ok((Syntax::Json, document))
}

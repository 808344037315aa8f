//! Sysinspect's custom traits: `traits/*.cfg`, then `functions/`.

use std::path::{Path, PathBuf};

use super::Role;
use super::flat::{self, Parsed};
use crate::evidence::{Directory, File, Mode};
use crate::parse::fact::Syntax;
use crate::parse::{Limits, SyntaxError, json, scalar, yaml};
use crate::snapshot::{Fact, FaultKind};
use crate::value::Span;

pub const ROOT: &str = "/etc/sysinspect";
/// Written by the master, and read after the other traits.
pub const MASTER: &str = "master.cfg";

/// A root's two directories, unless the path is one of them, or is something that must be reported.
pub fn directories(root: &Path) -> Vec<PathBuf> {
    let inner = ["traits", "functions"];
    if inner.iter().any(|name| root.ends_with(name)) || !root.is_dir() {
        vec![root.into()]
    } else {
        inner.map(|name| root.join(name)).into()
    }
}

pub fn role(path: &Path, mode: Mode) -> Role {
    match path.parent().is_some_and(|parent| parent.ends_with("functions")) {
        true if mode.anyone_executes() && !mode.is_directory() => Role::Script,
        false if path.as_os_str().as_encoded_bytes().ends_with(b".cfg") => Role::Data,
        _ => Role::Ignored,
    }
}

pub fn fact(file: File, directories: &[Directory], limits: Limits) -> Fact {
    let mut fact = flat::fact(file, directories, limits, |file, text| parse(file, text, limits));
    match fact.fault.as_ref().map(|fault| fault.kind) {
        Some(FaultKind::ScriptFailed) => fact.value = None,
        // It is created with nothing but a comment.
        Some(FaultKind::Empty) if fact.file.name == MASTER => fact.fault = None,
        _ => {}
    }
    fact
}

fn parse(file: &File, text: &str, limits: Limits) -> Parsed {
    if file.script.is_some() {
        return Ok((Syntax::Json, json::parse(text, limits.depth)?));
    }
    let document = yaml::parse(text, scalar::core, limits)?;
    match document.repeats.first() {
        Some(repeat) => Err(SyntaxError::new(format!("`{}` is written twice", repeat.path), repeat.again)),
        None if yaml::has_second_document(text) => {
            Err(SyntaxError::new("it has a second YAML document", Span::default()))
        }
        None => Ok((Syntax::Json, document)),
    }
}

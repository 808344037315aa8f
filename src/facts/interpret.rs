//! Parses evidence into a snapshot.

use std::collections::HashMap;

use super::dialect::descriptor::Layout;
use super::evidence::{Dialect, Directory, Evidence, File, Outcome};
use super::sharing::read_once;
use super::snapshot::{Fact, Origin, Overridden, Snapshot};
use crate::parse::document::Limits;

pub fn interpret(mut evidence: Evidence, origin: Origin) -> Snapshot {
    let files = std::mem::take(&mut evidence.files);
    let facts = files.into_iter().map(|file| parse(file, &evidence)).collect();
    assemble(evidence, facts, origin)
}

/// The error is the name of a file whose text does not have its hash.
pub fn interpret_surveyed(mut evidence: Evidence) -> Result<Snapshot, String> {
    let files = std::mem::take(&mut evidence.files);
    let reads_as_usual = evidence.dialect == Dialect::Ansible && evidence.limits == Limits::default();
    let mut facts = Vec::with_capacity(files.len());
    for file in files {
        let is_plain_text = matches!(&file.outcome, Outcome::Read(content) if content.invalid_at.is_none());
        let may_be_shared = reads_as_usual && is_plain_text && file.sha256.is_some();
        let read = |file: File| {
            if file.is_edited() { Err(file.name.to_string()) } else { Ok(parse(file, &evidence)) }
        };
        facts.push(if may_be_shared { read_once(file, None, read) } else { read(file) }?);
    }
    Ok(assemble(evidence, facts, Origin::Survey))
}

fn parse(file: File, evidence: &Evidence) -> Fact {
    (evidence.dialect.descriptor().fact)(file, &evidence.directories, evidence.limits)
}

fn assemble(evidence: Evidence, mut facts: Vec<Fact>, origin: Origin) -> Snapshot {
    let Evidence { dialect, uid, directories, outdated_copies, .. } = evidence;
    if dialect.descriptor().layout == Layout::SeveralFactsPerFile {
        note_overrides(&mut facts, &directories);
    }
    Snapshot { origin, dialect, uid, directories, facts, outdated_copies, ..Snapshot::default() }
}

/// Notes on each fact the keys to which a later one gives another value.
fn note_overrides(facts: &mut [Fact], directories: &[Directory]) {
    struct Winner {
        value: String,
        path: String,
    }
    let mut winners = HashMap::new();
    for fact in facts.iter_mut().rev() {
        for entry in fact.value.iter().flat_map(|value| value.entries()) {
            let value = entry.node.to_json();
            let first_seen = || Winner { value: value.clone(), path: fact.file.path(directories) };
            let winner = winners.entry(entry.key.clone()).or_insert_with(first_seen);
            if winner.value != value {
                let (key, by) = (entry.key.to_string(), winner.path.clone());
                fact.overridden.push(Overridden { key, span: entry.key_span, by });
            }
        }
    }
}

//! Parses evidence into a snapshot.

use std::collections::HashMap;

use super::dialect::descriptor::Layout;
use super::evidence::{Directory, Evidence};
use super::snapshot::{Fact, Origin, Overridden, Snapshot};
use crate::parse::value::Node;

pub fn interpret(evidence: Evidence, origin: Origin) -> Snapshot {
    let Evidence { dialect, uid, limits, directories, files, outdated_copies } = evidence;
    let descriptor = dialect.descriptor();
    let mut facts: Vec<Fact> =
        files.into_iter().map(|file| (descriptor.fact)(file, &directories, limits)).collect();
    if descriptor.layout == Layout::SeveralFactsPerFile {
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
        for entry in fact.value.iter().flat_map(Node::entries) {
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

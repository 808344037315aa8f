//! The sets of variables in a repository that may declare a freeze.

use std::path::Path;

use super::document::Document;
use super::play::task::{unquoted, words};
use crate::freeze::recognise::inventory::is_about_freezes;
use crate::parse::document::Limits;
use crate::parse::value::{Entry, KeyPath, Node, Span, Value, each_mapping, is_within};
use crate::parse::{scalar, yaml};
use crate::policy::mark::Target;
use crate::policy::settings::Policy;

/// Each is one host's, one group's or one play's.
pub fn variable_sets(document: &Document, policy: &Policy) -> Vec<Node> {
    let is_marked = |name: &str| {
        policy
            .marks
            .iter()
            .any(|mark| matches!(&mark.target, Target::Variable(marked) if is_within(marked, name)))
    };
    let mut sets = Vec::new();
    match &document.root {
        Some(root) => each_mapping(root, &KeyPath::Root, &mut |_, mapping| {
            if mapping.entries().iter().any(|entry| is_about_freezes(&entry.key) || is_marked(&entry.key)) {
                sets.push(mapping.clone());
            }
        }),
        None if is_ini_inventory(&document.path) => sets = in_ini(&document.text),
        None => {}
    }
    sets
}

pub fn is_named_as_an_inventory(path: &Path) -> bool {
    let mut parts = path.iter().map(|part| part.to_string_lossy());
    parts.any(|part| part.starts_with("inventor") || part.split('.').next() == Some("hosts"))
}

pub fn is_ini_inventory(path: &Path) -> bool {
    path.extension().is_none_or(|ending| ending == "ini") && is_named_as_an_inventory(path)
}

/// A host's variables follow its name, and a group's stand one a line under `[group:vars]`.
fn in_ini(text: &str) -> Vec<Node> {
    let mut sets: Vec<Vec<Entry>> = Vec::new();
    let mut is_of_a_group = false;
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';'])) {
        if line.starts_with('[') {
            is_of_a_group = line.contains(":vars]");
            sets.push(Vec::new());
        } else if let Some(set) = sets.last_mut().filter(|_| is_of_a_group) {
            set.extend(assignment(line, text));
        } else {
            sets.push(words(line).into_iter().filter_map(|word| assignment(word, text)).collect());
        }
    }
    sets.retain(|set| set.iter().any(|entry| is_about_freezes(&entry.key)));
    sets.into_iter().map(Node::map).collect()
}

fn assignment(part: &str, text: &str) -> Option<Entry> {
    let (name, written) = part.split_once('=')?;
    let value = unquoted(written.trim());
    // A list is written as Python has it, which YAML reads too.
    let parsed =
        value.starts_with(['[', '{']).then(|| yaml::parse(&value, scalar::ansible, Limits::default()).ok());
    let mut node = parsed.flatten().map_or_else(|| Node::text(&value), |document| document.root);
    place_all(&mut node, Span::of(written.trim(), text));
    Some(Entry::new(name.trim(), node))
}

fn place_all(node: &mut Node, span: Span) {
    node.span = span;
    match &mut node.value {
        Value::List(items) => items.iter_mut().for_each(|item| place_all(item, span)),
        Value::Map(entries) => entries.iter_mut().for_each(|entry| place_all(&mut entry.node, span)),
        _ => {}
    }
}

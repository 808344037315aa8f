//! Files that sit among the facts but are not read, and whether one is a freeze under the wrong name.

use super::{flag, scan};
use crate::parse::fact::{self, Channel};
use crate::parse::{Limits, scalar, yaml};
use crate::policy::Policy;
use crate::snapshot::Fact;
use crate::value::KeyPath;

/// Meant for people or for git.
pub fn is_furniture(name: &str) -> bool {
    let name = name.to_lowercase();
    name.starts_with("readme")
        || name.starts_with(".git")
        || name.ends_with(".md")
        || [".keep", ".placeholder"].contains(&name.as_str())
}

/// By its name or its content.
pub fn looks_like_a_freeze(fact: &Fact, policy: &Policy) -> bool {
    let is_set_aside = fact.file.is_backup() || is_furniture(&fact.file.name);
    !is_set_aside && (flag::is_freeze_file(fact.file.stem(), policy) || holds_a_freeze(fact, policy))
}

pub fn holds_a_freeze(fact: &Fact, policy: &Policy) -> bool {
    let (text, limits) = (fact.file.text().trim_start_matches('\u{feff}'), Limits::default());
    let document = fact::read(text, Channel::File, limits)
        .document
        .or_else(|| yaml::parse(text, scalar::ansible, limits).ok());
    document.is_some_and(|read| {
        scan::holds_a_freeze(&read.root, &KeyPath::Key(&KeyPath::Root, fact.file.stem()), policy)
    })
}

//! The rules. Each is pure: a snapshot, a policy and the date go in, and findings come out.

mod check;
pub mod content;
mod dialects;
mod exemptions;
pub mod ignores;
pub mod ownership;
pub mod playbooks;
mod scripts;

pub use check::{Subject, check, check_use};

use crate::evidence::Directory;
use crate::exemption::Exemption;
use crate::finding::Severity;
use crate::policy::Policy;
use crate::repo::Variables;
use crate::repo::catalog::Catalog;
use crate::repo::uses::Use;
use crate::snapshot::{Fact, FaultKind, Origin};
use crate::value::{KeyPath, Node};

pub static FAMILIES: &[(&str, &[&Rule])] = &[
    ("Content", content::RULES),
    ("Scripts", scripts::RULES),
    ("Ownership", ownership::RULES),
    ("Exemptions", exemptions::RULES),
    ("Playbooks", playbooks::RULES),
    ("Other dialects", dialects::RULES),
    ("Ignores", ignores::RULES),
];

pub fn all() -> impl Iterator<Item = &'static Rule> {
    FAMILIES.iter().flat_map(|(_, rules)| rules.iter().copied())
}

pub fn find(name: &str) -> Option<&'static Rule> {
    all().find(|rule| rule.name == name)
}

pub fn names() -> Vec<&'static str> {
    all().map(|rule| rule.name).collect()
}

pub struct Rule {
    pub name: &'static str,
    pub severity: Severity,
    pub needs: Needs,
    pub what: &'static str,
    /// Shown with each finding.
    pub why: &'static str,
    pub example: &'static str,
    pub remedy: &'static str,
    pub checks: &'static [Check],
}

/// What a rule looks at. One walk over a snapshot serves them all.
pub enum Check {
    /// Reports the facts that have this fault, in the fault's own words.
    Fault(FaultKind),
    Directory(for<'a> fn(&mut Subject<'a>, &'a Directory)),
    Fact(for<'a> fn(&mut Subject<'a>, &'a Fact)),
    /// Each mapping in each known fact, with its path.
    Mapping(for<'a> fn(&mut Subject<'a>, &'a Fact, &KeyPath, &'a Node)),
    Exemption(for<'a> fn(&mut Subject<'a>, &'a Fact, &'a Exemption)),
    Host(for<'a> fn(&mut Subject<'a>)),
    /// Each place where a play or a template reads a fact.
    Use(fn(&Plays, &Use) -> Option<Advice>),
}

/// What is known of a repository's facts and variables.
pub struct Plays<'a> {
    pub catalog: &'a Catalog,
    pub variables: &'a Variables,
    pub policy: &'a Policy,
}

/// A message, and its help.
pub type Advice = (String, String);

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Needs {
    Values,
    /// The file itself: its text or its mode.
    Files,
    /// The file where it is deployed.
    Host,
    Tickets,
    /// `--repo`.
    Repository,
    /// `--repo`, and the files' hashes.
    Sources,
    /// Only `lint` has them.
    Plays,
}

impl Needs {
    pub fn met_by(self, origin: Origin) -> bool {
        match self {
            Self::Values | Self::Tickets | Self::Repository | Self::Plays => true,
            Self::Files | Self::Sources => origin != Origin::Store,
            Self::Host => matches!(origin, Origin::Directory | Origin::Survey),
        }
    }
}

//! Who can read and who can change the facts.

pub mod drifted_file;
pub mod not_world_readable;
pub mod unmanaged_file;
pub mod unowned_file;
pub mod unreadable;
pub mod writable_by_others;
pub mod wrong_owner;

pub static RULES: &[&super::Rule] = &[
    &unowned_file::RULE,
    &wrong_owner::RULE,
    &writable_by_others::RULE,
    &unreadable::RULE,
    &not_world_readable::RULE,
    &unmanaged_file::RULE,
    &drifted_file::RULE,
];

use super::Subject;
use crate::evidence::Stat;
use crate::repo::reviewed::Standing;
use crate::snapshot::{Fact, Origin};
use crate::text::shell_word;

/// A facts directory or one of its files, for the rules that treat both alike.
struct Owned<'a> {
    fact: Option<&'a Fact>,
    name: &'a str,
    stat: &'a Stat,
}

fn owned<'a>(subject: &Subject<'a>) -> impl Iterator<Item = Owned<'a>> + use<'a> {
    let directories = subject.snapshot.directories.iter();
    let directories = directories.filter_map(|directory| {
        Some(Owned { fact: None, name: &directory.path, stat: directory.stat.as_ref()? })
    });
    let files = subject.snapshot.facts.iter();
    directories.chain(files.filter_map(|fact| {
        Some(Owned { fact: Some(fact), name: &fact.file.name, stat: fact.file.stat.as_ref()? })
    }))
}

impl<'a> Owned<'a> {
    /// `command` mends it on a host, and `setting` in the task that deploys it.
    fn report(&self, subject: &mut Subject<'a>, predicate: &str, command: &str, setting: &str) {
        let path = self.fact.map_or_else(|| self.name.to_owned(), |fact| subject.snapshot.path(fact));
        let help = match subject.snapshot.origin {
            Origin::Repository => format!("set {setting} in the task that deploys it"),
            _ => format!("{command} {}", shell_word(&path)),
        };
        let name = self.name;
        match self.fact.map(|fact| (fact, &fact.file.link)) {
            Some((fact, Some(link))) => {
                subject.report(fact, format!("{name} is a link to {}, which {predicate}", link.target), help)
            }
            Some((fact, None)) => subject.report(fact, format!("{name} {predicate}"), help),
            None => subject.report_path(path, format!("the facts directory {predicate}"), help),
        };
    }
}

/// None where there is no repository, or the policy expects the file to be written on the host.
fn standing(subject: &Subject, fact: &Fact) -> Option<Standing> {
    let (reviewed, name) = subject.reviewed.zip(fact.name.as_ref())?;
    let is_allowed = subject
        .policy
        .allow_unmanaged
        .iter()
        .any(|pattern| pattern.matches(name) || pattern.matches(&fact.file.name));
    (!is_allowed).then(|| reviewed.standing(&fact.file.name, fact.file.sha256.as_deref()))
}

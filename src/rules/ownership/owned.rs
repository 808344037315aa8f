//! A facts directory or one of its files, for the rules that treat both alike.

use crate::facts::snapshot::{Fact, Origin};
use crate::facts::stat::Stat;
use crate::parse::text::shell_word;
use crate::rules::rule::Subject;

pub struct Owned<'a> {
    pub fact: Option<&'a Fact>,
    name: &'a str,
    pub stat: &'a Stat,
}

pub fn all<'a>(subject: &Subject<'a>) -> impl Iterator<Item = Owned<'a>> + use<'a> {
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
    pub fn report(&self, subject: &mut Subject<'a>, predicate: &str, command: &str, setting: &str) {
        let help = match subject.snapshot.origin {
            Origin::Repository => format!("set {setting} in the task that deploys it"),
            _ => format!("{command} {}", shell_word(&self.path(subject))),
        };
        self.report_with_help(subject, predicate, help);
    }

    fn path(&self, subject: &Subject) -> String {
        self.fact.map_or_else(|| self.name.to_owned(), |fact| subject.snapshot.path(fact))
    }

    pub fn report_with_help(&self, subject: &mut Subject<'a>, predicate: &str, help: String) {
        let name = self.name;
        match self.fact.map(|fact| (fact, &fact.file.link)) {
            Some((fact, Some(link))) => {
                subject.report(fact, format!("{name} is a link to {}, which {predicate}", link.target), help)
            }
            Some((fact, None)) => subject.report(fact, format!("{name} {predicate}"), help),
            None => subject.report_path(self.path(subject), format!("the facts directory {predicate}"), help),
        };
    }
}

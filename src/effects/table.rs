//! Reads `table.txt`, whose first lines describe its form.

use std::sync::LazyLock;

use glob::Pattern;

use super::{Changes, Effect};
use crate::policy::action::Action;

pub static MODULES: LazyLock<Section> = LazyLock::new(|| Section::read("[modules]"));
pub static PROGRAMS: LazyLock<Section> = LazyLock::new(|| Section::read("[programs]"));

const TABLE: &str = include_str!("table.txt");

#[derive(Clone, Copy, Debug, Eq, PartialEq, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Does {
    Reads,
    Writes,
    Changes,
    Installs,
    Packages,
    Reboot,
    Remote,
    Script,
    Shell,
    Argv,
    Powershell,
    Runs,
    RunsLine,
    RunsOption,
    RunsInput,
    Values,
}

pub struct Rule {
    pub does: Vec<Does>,
    pub terms: Vec<&'static str>,
}

#[derive(Default)]
struct Entry {
    /// Each with the collection that it must be in, if any.
    names: Vec<(Option<&'static str>, Name)>,
    rules: Vec<Rule>,
}

/// Every task is looked up among all the names, so the few globs are made ready once.
#[derive(Debug)]
enum Name {
    Exact(&'static str),
    Glob(Pattern),
}

pub struct Section(Vec<Entry>);

impl Section {
    fn read(heading: &str) -> Self {
        let lines = TABLE.lines().skip_while(|line| *line != heading).skip(1);
        let mut entries = Vec::new();
        let mut entry = Entry::default();
        for line in lines.take_while(|line| !line.starts_with('[')) {
            if line.is_empty() {
                entries.push(std::mem::take(&mut entry));
            } else if line.starts_with(' ') {
                entry.rules.push(Rule::read(line));
            } else if !line.starts_with('#') {
                entry.add_names(line);
            }
        }
        entries.push(entry);
        Self(entries)
    }

    /// In the table's order. For a program, `collection` is its language.
    pub fn rules_for(&self, collection: &str, name: &str) -> Vec<&Rule> {
        let is_named = |(wanted, listed): &(Option<&str>, Name)| {
            listed.matches(name) && wanted.is_none_or(|wanted| matches(wanted, collection))
        };
        self.0
            .iter()
            .filter(|entry| entry.names.iter().any(is_named))
            .flat_map(|entry| &entry.rules)
            .collect()
    }
}

impl Entry {
    fn add_names(&mut self, line: &'static str) {
        let (collection, names) =
            line.split_once(": ").map_or((None, line), |(first, rest)| (Some(first), rest));
        self.names.extend(names.split_whitespace().map(|name| (collection, Name::read(name))));
    }
}

impl Name {
    fn read(name: &'static str) -> Self {
        match is_a_glob(name).then(|| Pattern::new(name)) {
            Some(Ok(glob)) => Self::Glob(glob),
            _ => Self::Exact(name),
        }
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Exact(name) => *name == text,
            Self::Glob(glob) => glob.as_str() == text || glob.matches(text),
        }
    }
}

impl Rule {
    fn read(line: &'static str) -> Self {
        let mut words = line.split_whitespace();
        let does = words.next().unwrap_or_default().split(',');
        Self {
            does: does.map(|word| word.parse().expect("the table is part of the source")).collect(),
            terms: words.collect(),
        }
    }

    /// `inner` gives the effect of whatever the module or the program is told to run.
    pub fn effect(&self, inner: impl Fn(Does) -> Effect) -> Effect {
        let of_one = |does: &Does| match does {
            Does::Reads | Does::Remote | Does::Values => Effect::default(),
            Does::Writes => Effect { changes: Changes::Files, ..Effect::default() },
            Does::Changes => Effect::any_change(),
            Does::Installs => Effect::of_action(Action::Packages),
            Does::Packages => Effect { upgrades: true, ..Effect::of_action(Action::Packages) },
            Does::Reboot => Effect::of_action(Action::Reboot),
            _ => inner(*does),
        };
        let effect: Effect = self.does.iter().map(of_one).collect();
        if self.does.contains(&Does::Remote) { effect.on_another_machine() } else { effect }
    }
}

/// Whether the text matches one of the globs, which commas separate.
pub fn matches(globs: &str, text: &str) -> bool {
    globs.split(',').any(|glob| {
        glob == text || (is_a_glob(glob) && Pattern::new(glob).is_ok_and(|glob| glob.matches(text)))
    })
}

fn is_a_glob(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_has_names_and_rules_and_every_glob_is_sound() {
        for entry in MODULES.0.iter().chain(&PROGRAMS.0) {
            assert_eq!(entry.names.is_empty(), entry.rules.is_empty(), "{:?}", entry.names);
            for term in entry.rules.iter().flat_map(|rule| &rule.terms) {
                assert!(term.split(',').all(|glob| Pattern::new(glob).is_ok()), "{term}");
            }
        }
    }
}

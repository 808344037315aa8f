//! The variables that may mark a host, and the others that are their fields.

use super::fields::{self, Fields};
use super::flag::{self, WORDS};
use super::record::Written;
use super::vocabulary::{self, Meaning};
use super::words;
use crate::parse::text::squeeze;
use crate::parse::value::{Entry, Node};
use crate::policy::field::Field;
use crate::policy::settings::Policy;

/// A variable, or a key in one, whose name means something.
pub struct Candidate<'a> {
    /// The variable that holds the key, as `tags` holds `DoNotPatch`.
    pub parent: Option<&'a Entry>,
    pub entry: &'a Entry,
    pub meaning: Meaning,
}

/// Ansible's variables hold facts, and factsd's own are settings and lists.
pub fn candidates<'a>(variables: &'a [Entry], policy: &Policy) -> Vec<Candidate<'a>> {
    let mut all = Vec::new();
    let is_set_by_the_site =
        |variable: &&Entry| !["ansible_", "factsd_"].iter().any(|own| variable.key.starts_with(own));
    for variable in variables.iter().filter(is_set_by_the_site) {
        let keys = variable.node.entries().iter().map(|entry| (Some(variable), entry));
        for (parent, entry) in std::iter::once((None, variable)).chain(keys) {
            let parent_name = parent.map_or("", |parent| &parent.key);
            let meaning = vocabulary::of_variable(&entry.key, parent_name, &entry.node, policy);
            let siblings = parent.map_or(variables, |parent| parent.node.entries());
            let has_its_flag =
                |mark: &str| siblings.iter().any(|sibling| squeeze(&sibling.key) == squeeze(mark));
            let meaning =
                meaning.filter(|_| !vocabulary::mark_of_field(&entry.key).is_some_and(has_its_flag));
            all.extend(meaning.map(|meaning| Candidate { parent, entry, meaning }));
        }
    }
    all
}

impl<'a> Candidate<'a> {
    pub fn key(&self) -> String {
        self.path_of(self.entry).join(".")
    }

    /// For the entry itself, or for one of its fields.
    pub fn path_of(&self, entry: &'a Entry) -> Vec<&'a str> {
        self.parent.into_iter().chain([entry]).map(|entry| entry.key.as_str()).collect()
    }

    /// Within a mapping, the fields stand beside the flag, as they do in a fact.
    pub fn field_entries(&self, variables: &'a [Entry], policy: &Policy) -> Vec<&'a Entry> {
        match self.parent {
            Some(parent) => used_by(&self.entry.key, parent.node.entries().iter().collect(), policy),
            None => fields_among(variables, &self.entry.key, self.meaning, policy),
        }
    }
}

/// `no_patch_ticket` is a field of `no_patch`, and `freeze_ticket` of `change_freeze`. A bare `owner` or `until`
/// is some other variable, unless a loose flag has nothing else to be known by.
pub fn fields_among<'a>(
    variables: &'a [Entry],
    name: &str,
    meaning: Meaning,
    policy: &Policy,
) -> Vec<&'a Entry> {
    let own = squeeze(name);
    let is_a_flag = flag::subject(&own) != own;
    let may_be_of_the_host = !own.ends_with("exempt") || words::is_about_change(flag::subject(&own));
    let belongs = |variable: &&Entry| {
        let key = squeeze(&variable.key);
        let is_telling = || {
            matches!(fields::shared_field(&key, policy), Some(Field::Ticket | Field::Reason | Field::Expires))
        };
        key.starts_with(&*own)
            || may_be_of_the_host && is_a_flag && WORDS.iter().any(|word| key.starts_with(word))
            || may_be_of_the_host && meaning == Meaning::LooseFlag && is_telling()
    };
    used_by(name, variables.iter().filter(belongs).collect(), policy)
}

fn used_by<'a>(name: &str, mut entries: Vec<&'a Entry>, policy: &Policy) -> Vec<&'a Entry> {
    let names: Vec<Entry> =
        entries.iter().map(|entry| Entry::new(entry.key.clone(), Node::default())).collect();
    let used = Fields::new(&names, policy).entries_of(name);
    // A plain `frozen` decides which other flags its limits narrow.
    entries.retain(|entry| {
        squeeze(&entry.key) == "frozen" || used.iter().any(|(_, field)| field.key == entry.key)
    });
    entries
}

pub fn written(name: &str, entries: &[&Entry], policy: &Policy) -> Vec<Written> {
    Fields::new(&entries.iter().copied().cloned().collect::<Vec<_>>(), policy).of(name)
}

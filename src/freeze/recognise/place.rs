//! A mapping in a fact, as a recogniser sees it.

use std::cell::OnceCell;
use std::collections::HashSet;

use compact_str::CompactString;

use super::fields::Fields;
use super::flag::{self, Name};
use super::mark::BuiltIn;
use super::record::Written;
use super::{policy_marks, words};
use crate::parse::text::squeeze;
use crate::parse::value::{Entry, KeyPath};
use crate::policy::settings::Policy;

/// The file that a mapping is in.
#[derive(Clone, Copy)]
pub struct File<'a> {
    pub stem: &'a str,
    pub text: &'a str,
    pub is_named_for_freezes: bool,
    pub policy: &'a Policy,
}

pub struct Place<'a> {
    pub file: File<'a>,
    pub path: &'a KeyPath<'a>,
    pub entries: &'a [Entry],
    fields: OnceCell<Fields<'a>>,
    has_answer: OnceCell<bool>,
    subjects: OnceCell<HashSet<CompactString>>,
}

impl<'a> Place<'a> {
    pub fn new(file: File<'a>, path: &'a KeyPath<'a>, entries: &'a [Entry]) -> Self {
        Self {
            file,
            path,
            entries,
            fields: OnceCell::new(),
            has_answer: OnceCell::new(),
            subjects: OnceCell::new(),
        }
    }

    pub fn path_of(&self, entry: &'a Entry) -> KeyPath<'a> {
        KeyPath::Key(self.path, &entry.key)
    }

    /// The mapping's own name.
    pub fn name(&self) -> &str {
        self.path.last_key().unwrap_or(self.file.stem)
    }

    /// The key as it was written. INI and Facter lower-case it, which loses the words of `dbFrozen`.
    pub fn spelling(&self, entry: &'a Entry) -> &'a str {
        let written = entry.key_span.slice(self.file.text).trim_matches(['"', '\'']);
        if written.eq_ignore_ascii_case(&entry.key) { written } else { &entry.key }
    }

    pub fn classify(&self, entry: &'a Entry) -> Name<'a> {
        if self.file.policy.flags.is_empty() && !flag::may_hold_a_word(&entry.key) {
            return Name::Other;
        }
        flag::classify(self.spelling(entry), self.file.policy)
    }

    pub fn fields(&self) -> &Fields<'a> {
        self.fields.get_or_init(|| Fields::new(self.entries, self.file.policy))
    }

    /// Whether a key here says if the host is frozen. A false `tax_exempt` does not.
    pub fn has_answer(&self) -> bool {
        *self.has_answer.get_or_init(|| self.entries.iter().any(|entry| self.is_answer(entry)))
    }

    /// Whether a flag or a mark here has this squeezed subject, such as the `patch` of `patch_freeze`.
    pub fn has_flag_for(&self, subject: &str) -> bool {
        let subjects = self.subjects.get_or_init(|| {
            let is_flag = |entry: &&'a Entry| {
                self.classify(entry) == Name::Flag || BuiltIn::of(&entry.key, self.name()).is_some()
            };
            let flags = self.entries.iter().filter(|entry| entry.node.is_scalar()).filter(is_flag);
            flags.map(|entry| flag::subject(&squeeze(&entry.key)).into()).collect()
        });
        subjects.contains(subject)
    }

    fn is_answer(&self, entry: &'a Entry) -> bool {
        let policy = self.file.policy;
        if !entry.node.is_scalar() {
            return false;
        }
        let answers = match (self.classify(entry), flag::truth(&entry.node)) {
            (Name::Flag, Some(true)) | (Name::Near(_), Some(_)) => true,
            (Name::Loose, Some(true)) => self.fields().of(&entry.key).iter().any(Written::is_telling),
            (Name::Flag, _) => {
                let name = squeeze(words::last_segment(&entry.key));
                words::is_about_change(flag::subject(&name)) || flag::is_added_by_policy(&entry.key, policy)
            }
            _ => match BuiltIn::of(&entry.key, self.name()) {
                Some(mark) => mark.only().is_empty() || mark.freezes(&entry.node) == Some(true),
                None if flag::is_exempting_status(&entry.key, &entry.node) => {
                    self.fields().of("frozen").iter().any(Written::is_telling)
                }
                None => policy_marks::is_marked_by_policy(&self.path_of(entry), policy),
            },
        };
        answers && !flag::is_plain_data(&self.path_of(entry), policy)
    }
}

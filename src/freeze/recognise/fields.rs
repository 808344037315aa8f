//! Which entries of a mapping are the fields of which flag.

use std::collections::HashMap;

use compact_str::{CompactString, format_compact};

use super::flag::{self, WORDS};
use super::record::Written;
use crate::parse::text::squeeze;
use crate::parse::value::Entry;
use crate::policy::field::Field;
use crate::policy::settings::Policy;

/// Built once for a mapping, so that thousands of flags do not each search all of it.
pub struct Fields<'a> {
    /// By what comes before the field's name: nothing for `until`, `patchfreeze` for `patch_freeze_until`.
    by_prefix: HashMap<CompactString, Vec<(Field, &'a Entry)>>,
    has_plain_flag: bool,
}

/// Each way to read a squeezed key as a prefix and the name of a field.
pub fn readings<'k>(key: &'k str, policy: &Policy) -> impl Iterator<Item = (&'k str, Field)> {
    policy.fields.iter().filter_map(|(name, field)| Some((key.strip_suffix(name.as_str())?, *field)))
}

/// The field that this key holds for a plain `frozen`: `until` or `frozen_until`, but not `db_until`.
pub fn shared_field(key: &str, policy: &Policy) -> Option<Field> {
    let key = squeeze(key);
    let mut readings = readings(&key, policy);
    readings.find(|(prefix, _)| prefix.is_empty() || WORDS.contains(prefix)).map(|(_, field)| field)
}

impl<'a> Fields<'a> {
    pub fn new(entries: &'a [Entry], policy: &Policy) -> Self {
        let mut fields = Self { by_prefix: HashMap::new(), has_plain_flag: false };
        for entry in entries {
            let key = squeeze(&entry.key);
            fields.has_plain_flag |= key == "frozen";
            for (prefix, field) in readings(&key, policy) {
                let known = fields.by_prefix.entry(prefix.into()).or_default();
                // A site's name for a field comes first, and beats a built-in name that is spelt the same.
                if known.last().is_none_or(|(_, last)| !std::ptr::eq(*last, entry)) {
                    known.push((field, entry));
                }
            }
        }
        fields
    }

    /// The flag's own fields, then those that the mapping's flags share.
    pub fn entries_of(&self, flag: &str) -> Vec<(Field, &'a Entry)> {
        let flag = squeeze(flag);
        let subject = flag::subject(&flag);
        let mut found = Vec::new();
        if !subject.is_empty() {
            for word in WORDS {
                found.extend(self.under(&format_compact!("{subject}{word}")));
            }
            // Beside `reboot_freeze`, a `reboot_during` says when to reboot, and must not narrow the freeze.
            let is_own = subject == flag;
            found.extend(self.under(subject).filter(|(field, _)| is_own || !field.narrows()));
        }
        // What narrows a plain `frozen` narrows nothing else beside it.
        let takes_all = flag == "frozen" || !self.has_plain_flag;
        for prefix in std::iter::once("").chain(WORDS) {
            found.extend(self.under(prefix).filter(|(field, _)| takes_all || !field.narrows()));
        }
        found
    }

    pub fn of(&self, flag: &str) -> Vec<Written> {
        let entries = self.entries_of(flag).into_iter();
        entries.filter_map(|(field, entry)| Written::new(field, &entry.node)).collect()
    }

    /// Whether the flag has a ticket or an expiry, as little but a freeze has.
    pub fn has_terms(&self, flag: &str) -> bool {
        self.entries_of(flag).iter().any(|(field, _)| matches!(field, Field::Ticket | Field::Expires))
    }

    fn under(&self, prefix: &str) -> impl Iterator<Item = (Field, &'a Entry)> {
        self.by_prefix.get(prefix).into_iter().flatten().copied()
    }
}

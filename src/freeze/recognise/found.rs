//! What the recognisers have found on one host.

use jiff::Timestamp;

use super::doubt::{Doubt, DoubtKind, can_be_plain_data};
use super::flag;
use super::record::{Record, Source, Written};
use crate::parse::value::{Node, Span};
use crate::parse::{date, secret};
use crate::policy::action::Action;
use crate::policy::field::Field;
use crate::policy::settings::Policy;

/// A long key above many flags, or a long field beside them, is copied for each. This bounds the copies.
const MOST_BYTES: usize = 24 << 20;
const BYTES_FOR_EACH: usize = 128;

pub struct Found<'a> {
    pub policy: &'a Policy,
    /// Where what is found next is declared.
    pub source: Source,
    pub records: Vec<Record>,
    pub doubts: Vec<Doubt>,
    pub possible_marks: Vec<PossibleMark>,
    bytes: usize,
}

/// A variable or a group that may mean "do not touch", and changes no verdict.
#[derive(Debug)]
pub struct PossibleMark {
    pub key: String,
    pub value: Node,
}

impl<'a> Found<'a> {
    pub fn new(source: Source, policy: &'a Policy) -> Self {
        Self { policy, source, records: Vec::new(), doubts: Vec::new(), possible_marks: Vec::new(), bytes: 0 }
    }

    /// Whether there may be more than it holds.
    pub fn is_full(&self) -> bool {
        self.bytes > MOST_BYTES
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.doubts.is_empty()
    }

    /// Whether anything is a freeze at that time or later, or may be one.
    pub fn holds_anything(&self, now: Timestamp) -> bool {
        let end = |record: &Record| date::parse(record.text(Field::Expires)?, self.policy.date_order).ok();
        let is_over =
            |record: &Record| record.ends_by_itself && end(record).is_some_and(|end| end.end() < now);
        !self.doubts.is_empty() || !self.records.iter().all(is_over)
    }

    pub fn record(&mut self, key: impl ToString, span: Span, fields: Vec<Written>) {
        self.add(Record::new(self.source, key.to_string(), span, fields));
    }

    /// A freeze that ends by itself.
    pub fn period(&mut self, key: impl ToString, span: Span, fields: Vec<Written>) {
        self.add(Record { ends_by_itself: true, ..Record::new(self.source, key.to_string(), span, fields) });
    }

    pub fn doubt(&mut self, key: impl ToString, span: Span, kind: DoubtKind) {
        self.doubt_about(&[], key, span, kind);
    }

    pub fn doubt_about(&mut self, only: &'static [Action], key: impl ToString, span: Span, kind: DoubtKind) {
        let key = key.to_string();
        if self.admits(&key) {
            self.doubts.push(Doubt { source: self.source, key, span, kind, only });
        }
    }

    pub fn possible_mark(&mut self, key: String, value: &Node) {
        if self.admits(&key) {
            let mut value = value.clone();
            secret::mask_within(&mut value);
            self.possible_marks.push(PossibleMark { key, value });
        }
    }

    /// Adds what only the variables in that folder show. A freeze keeps its key, and so its age if it is moved to
    /// the inventory, unless another has that key.
    pub fn add_others(&mut self, there: Found, folder: &str) {
        for mut record in there.records {
            let mut known = self.records.iter().filter(|known| known.source == record.source);
            let has_terms = record.fields.iter().any(Written::is_telling);
            if known
                .clone()
                .any(|known| known.fields == record.fields && (has_terms || known.key == record.key))
            {
                continue;
            } else if known.any(|known| known.key == record.key) {
                record.key += &format!(" in {folder}/");
            }
            self.add(record);
        }
        for doubt in there.doubts {
            if !self.doubts.iter().any(|known| known.key == doubt.key) {
                self.doubts.push(doubt);
            }
        }
    }

    fn add(&mut self, record: Record) {
        if self.admits(&record.key) {
            self.bytes +=
                record.fields.iter().map(|written| written.text.len() + size_of::<Written>()).sum::<usize>();
            self.records.push(record);
        }
    }

    /// The globs in `not_flags` are written for facts, so only its very name sets a variable or a group aside.
    fn admits(&mut self, key: &str) -> bool {
        let is_plain_data = match self.source {
            Source::Host(_) => flag::is_plain_data(&key, self.policy),
            source => {
                can_be_plain_data(source, key)
                    && self.policy.not_flags.iter().any(|name| name.as_str() == key)
            }
        };
        if self.is_full() || is_plain_data {
            return false;
        }
        self.bytes += key.len() + BYTES_FOR_EACH;
        true
    }
}

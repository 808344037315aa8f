//! What the recognisers have found on one host.

use super::doubt::{Doubt, DoubtKind};
use super::flag;
use super::record::{Record, Source, Written};
use crate::parse::value::Span;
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
    bytes: usize,
}

impl<'a> Found<'a> {
    pub fn new(source: Source, policy: &'a Policy) -> Self {
        Self { policy, source, records: Vec::new(), doubts: Vec::new(), bytes: 0 }
    }

    /// Whether there may be more than it holds.
    pub fn is_full(&self) -> bool {
        self.bytes > MOST_BYTES
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.doubts.is_empty()
    }

    pub fn record(&mut self, key: impl ToString, span: Span, fields: Vec<Written>) {
        let key = key.to_string();
        if self.admits(&key) {
            self.bytes +=
                fields.iter().map(|written| written.text.len() + size_of::<Written>()).sum::<usize>();
            self.records.push(Record::new(self.source, key, span, fields));
        }
    }

    pub fn doubt(&mut self, key: impl ToString, span: Span, kind: DoubtKind) {
        let key = key.to_string();
        if self.admits(&key) {
            self.doubts.push(Doubt { source: self.source, key, span, kind });
        }
    }

    /// `not_flags` is about facts. The inventory and the calendar are the site's own word.
    fn admits(&mut self, key: &str) -> bool {
        if self.is_full() || matches!(self.source, Source::Host(_)) && flag::is_plain_data(&key, self.policy)
        {
            return false;
        }
        self.bytes += key.len() + BYTES_FOR_EACH;
        true
    }
}

//! What a freeze says of itself, kept so that it can be judged again at any time.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::pairing::Identity;
use crate::freeze::judge::exemption::Exemption;
use crate::freeze::recognise::layout;
use crate::freeze::recognise::record::{Record, Source, Written};
use crate::freeze::write::journal_entry::{Entry, Event};
use crate::parse::date::{self, Moment};
use crate::parse::value::Span;
use crate::policy::field::Field;
use crate::policy::settings::Policy;

#[derive(Clone, Default, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub struct Declaration {
    pub key: String,
    pub path: String,
    pub is_in_inventory: bool,
    pub ends_by_itself: bool,
    has_synonym: bool,
    fields: Vec<(Field, String)>,
    /// The last second of its `expires`, if that can be read.
    pub expiry: Option<Timestamp>,
}

impl Declaration {
    pub fn of(exemption: &Exemption) -> Self {
        let Record { source, key, fields, ends_by_itself, has_synonym, .. } = &exemption.record;
        Self {
            key: key.clone(),
            path: exemption.path.clone(),
            is_in_inventory: *source == Source::Inventory,
            ends_by_itself: *ends_by_itself,
            has_synonym: *has_synonym,
            fields: fields.iter().map(|written| (written.field, written.text.clone())).collect(),
            expiry: exemption.expires().map(Moment::end),
        }
    }

    /// An empty one, in the place where `factsd freeze` writes.
    pub fn written_in(directory: &str) -> Self {
        let path = format!("{}/{}", directory.trim_end_matches('/'), layout::NAME);
        Self { key: layout::FIRST_FLAG.into(), path, ..Self::default() }
    }

    /// With the terms that a line of the journal gives.
    pub fn after(&self, entry: &Entry, policy: &Policy) -> Self {
        let mut next = self.clone();
        next.set(Field::Ticket, entry.ticket.as_deref());
        next.set(Field::Reason, entry.reason.as_deref());
        next.set(Field::Owner, entry.owner.as_deref());
        next.set(Field::Starts, entry.starts.as_deref());
        next.set(Field::Expires, entry.expires.as_deref());
        next.set(Field::Approver, entry.approver.as_deref());
        // The lines of earlier releases never have it.
        if entry.only.is_some() {
            next.set(Field::Only, entry.only.as_deref());
        }
        if entry.event == Event::Freeze {
            next.set(Field::TakesOverFrom, entry.replaces.as_deref());
        }
        Self { expiry: next.moment(Field::Expires, policy).map(Moment::end), ..next }
    }

    pub fn with_ticket(mut self, ticket: Option<&str>) -> Self {
        self.set(Field::Ticket, ticket);
        self
    }

    fn set(&mut self, field: Field, text: Option<&str>) {
        self.fields.retain(|(other, _)| *other != field);
        self.fields.extend(text.map(|text| (field, text.into())));
    }

    pub fn text(&self, field: Field) -> Option<&str> {
        self.fields.iter().find(|(other, _)| *other == field).map(|(_, text)| text.as_str())
    }

    pub fn moment(&self, field: Field, policy: &Policy) -> Option<Moment> {
        date::parse(self.text(field)?, policy.date_order).ok()
    }

    pub fn identity(&self) -> Identity<'_> {
        Identity { key: &self.key, path: &self.path, ticket: self.text(Field::Ticket) }
    }

    /// The record has no place in any file.
    pub fn to_record(&self) -> Record {
        let span = Span::default();
        let written = |(field, text): &(Field, String)| Written { field: *field, text: text.clone(), span };
        Record {
            source: if self.is_in_inventory { Source::Inventory } else { Source::FORMER_FACT },
            key: self.key.clone(),
            span,
            fields: self.fields.iter().map(written).collect(),
            ends_by_itself: self.ends_by_itself,
            has_synonym: self.has_synonym,
        }
    }
}

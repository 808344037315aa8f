//! One change between two observations of a host, and the list in which a host's changes are collected.

use crate::freeze::judge::exemption::Exemption;
use crate::freeze::recognise::record::Source;
use crate::parse::value::{KeyPath, Node, Span, is_within};
use crate::policy::field::Field;

pub struct Change {
    pub host: String,
    pub kind: ChangeKind,
    /// A key path, or a file's name.
    pub key: String,
    pub detail: String,
    /// Of a freeze.
    pub owner: Option<String>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum ChangeKind {
    FreezeStarted,
    FreezeSeen,
    FreezeLifted,
    FreezeUnknown,
    FreezeExtended,
    FreezeShortened,
    FreezeExpired,
    FreezeStale,
    FreezeRescoped,
    TicketChanged,
    HoldAdded,
    HoldRemoved,
    HoldStale,
    ChangedWhileFrozen,
    /// The last of the kinds that concern an exemption.
    OverrideStarted,
    HostAdded,
    HostSeen,
    HostMissing,
    HostUnknown,
    VerdictChanged,
    FactAdded,
    FactRemoved,
    FactBroken,
    FactMended,
    ContentChanged,
    ModeChanged,
    OwnerChanged,
}

pub(super) struct HostChanges<'a> {
    pub host: &'a str,
    pub shows_values: bool,
    pub list: &'a mut Vec<Change>,
    pub reported_before: ReportedParts,
    pub reported_after: ReportedParts,
    /// How many changed values were passed over, as part of a change to a freeze.
    pub already_reported: usize,
}

impl ChangeKind {
    pub fn is_of_a_freeze(self) -> bool {
        self <= Self::OverrideStarted
    }
}

impl HostChanges<'_> {
    pub fn push(&mut self, kind: ChangeKind, key: impl ToString, detail: impl ToString) {
        let (key, detail) = (key.to_string(), detail.to_string());
        self.list.push(Change { host: self.host.into(), kind, key, detail, owner: None });
    }
}

/// The parts of one observation's files whose change has been told as a freeze's, and is not told again.
#[derive(Default)]
pub(super) struct ReportedParts {
    pub flags: Vec<String>,
    /// Each field's file and place.
    fields: Vec<(String, Span)>,
}

impl ReportedParts {
    pub fn add_whole(&mut self, exemption: &Exemption) {
        if matches!(exemption.record.source, Source::Host(_)) {
            self.flags.push(exemption.key().into());
        }
        self.add_fields(exemption, &Field::ALL);
    }

    pub fn add_fields(&mut self, exemption: &Exemption, fields: &[Field]) {
        let written = exemption.record.fields.iter().filter(|written| fields.contains(&written.field));
        self.fields.extend(written.map(|written| (exemption.path.clone(), written.span)));
    }

    /// Whether the value is, or holds, one of those parts.
    pub fn covers(&self, file: &str, path: &KeyPath, value: Option<&Node>) -> bool {
        let Some(value) = value else { return false };
        let holds = |span: &Span| {
            span.start < span.end && value.span.start <= span.start && span.end <= value.span.end
        };
        let key = path.to_string();
        self.flags.iter().any(|flag| is_within(flag, &key))
            || self.fields.iter().any(|(path, span)| path.rsplit('/').next() == Some(file) && holds(span))
    }
}

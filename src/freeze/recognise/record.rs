//! A freeze as it was declared, before anything is judged.

use std::borrow::Cow;

use serde::Serialize;

use super::words;
use crate::parse::text::brief;
use crate::parse::value::{Node, Span};
use crate::parse::{date, secret, window};
use crate::policy::action::Action;
use crate::policy::field::Field;

/// Where a freeze, or a doubt about one, is declared.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize, strum::IntoStaticStr)]
#[serde(into = "&str")]
#[strum(serialize_all = "lowercase")]
pub enum Source {
    /// With an index into the snapshot's facts.
    Host(usize),
    Inventory,
    Calendar,
}

impl Source {
    /// A fact that the snapshot in hand does not have, as when the freeze is known from another time.
    pub const FORMER_FACT: Self = Self::Host(usize::MAX);
}

#[derive(Clone, Debug)]
pub struct Record {
    pub source: Source,
    /// The path of its flag or its mark.
    pub key: String,
    pub span: Span,
    /// Of several for one field, the first counts. A password in one is masked.
    pub fields: Vec<Written>,
    /// Whether it is over at its expiry. Any other freeze blocks until someone lifts it.
    pub ends_by_itself: bool,
    /// Whether another flag beside it says the same, and would stay if this one were lifted.
    pub has_synonym: bool,
}

/// A field as it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Written {
    pub field: Field,
    pub text: String,
    pub span: Span,
}

const PLACEHOLDERS: [&str; 10] = ["tbd", "tba", "todo", "n/a", "none", "null", "-", "?", "false", "true"];

impl Record {
    pub fn new(source: Source, key: String, span: Span, mut fields: Vec<Written>) -> Self {
        for written in &mut fields {
            if let Cow::Owned(masked) = secret::masked_prose(&written.text) {
                written.text = masked;
            }
        }
        let zone = fields.iter().find(|written| written.field == Field::Timezone);
        if let Some(zone) = zone.map(|zone| brief(&zone.text).into_owned()) {
            fields.iter_mut().for_each(|written| written.default_to_zone(&zone));
        }
        Self { source, key, span, fields, ends_by_itself: source == Source::Calendar, has_synonym: false }
    }

    pub fn written(&self, field: Field) -> Option<&Written> {
        self.fields.iter().find(|written| written.field == field)
    }

    pub fn text(&self, field: Field) -> Option<&str> {
        self.written(field).map(|written| written.text.as_str())
    }
}

impl Written {
    /// None if the value holds nothing.
    pub fn new(field: Field, value: &Node) -> Option<Self> {
        let is_date = matches!(field, Field::Since | Field::InForceSince | Field::Starts | Field::Expires);
        let text = if value.is_list() && !is_date {
            let separator = if matches!(field, Field::During | Field::Except) { "; " } else { ", " };
            value.items().iter().map(ToString::to_string).collect::<Vec<_>>().join(separator)
        } else {
            value.to_string().trim().to_owned()
        };
        let is_placeholder = !is_date && PLACEHOLDERS.iter().any(|word| text.eq_ignore_ascii_case(word));
        (!value.is_null() && !text.is_empty() && !is_placeholder).then_some(Self {
            field,
            text,
            span: value.span,
        })
    }

    /// For a field that comes from the policy or from factsd, and has no place in the fact.
    pub fn implied(field: Field, value: &Node) -> Option<Self> {
        Self::new(field, value).map(|written| Self { span: Span::default(), ..written })
    }

    /// For a mark that blocks only these actions. None for one that blocks every change.
    pub fn only(actions: &[Action]) -> Option<Self> {
        Self::implied(Field::Only, &serde_json::json!(actions).into())
    }

    /// Whether it is one of the fields that little but a freeze has.
    pub fn is_telling(&self) -> bool {
        matches!(self.field, Field::Ticket | Field::Reason | Field::Expires)
    }

    /// A zone that cannot be read leaves a freeze's limits unknown, and changes none of its other dates.
    fn default_to_zone(&mut self, zone: &str) {
        let with_zone = |text: &str| format!("{text} {zone}");
        match self.field {
            Field::During | Field::Except => {
                let names_one =
                    |window: &str| window.contains('/') || words::has_one_of(window, &["utc", "gmt"]);
                let in_zone =
                    |window: &str| if names_one(window) { window.into() } else { with_zone(window) };
                self.text = window::each(&self.text).map(in_zone).collect::<Vec<_>>().join("; ");
            }
            Field::Starts | Field::Expires | Field::Since if date::lacks_a_zone(&self.text) => {
                let local = with_zone(&self.text);
                let is_readable = date::earliest(&local, None).is_some();
                if !words::is_one_of(zone, &["utc", "gmt"]) && (is_readable || self.field == Field::Starts) {
                    self.text = local;
                }
            }
            _ => {}
        }
    }
}

//! The rules of the house: what counts as an exemption, how long one may last, who may own a fact.

pub mod hierarchy;
pub mod ignore;
pub mod layer;
mod merge;
mod read;
pub mod schema;

use compact_str::CompactString;
use glob::Pattern;
use jiff::SignedDuration;

pub use merge::Merge;
pub use read::KEYS;

use crate::finding::Severity;
use crate::parse::date;
use crate::time::DAY;

/// What is written beside an exemption's flag.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Field {
    Ticket,
    Reason,
    Owner,
    Since,
    Expires,
}

impl Field {
    pub const ALL: [Self; 5] = [Self::Ticket, Self::Reason, Self::Owner, Self::Since, Self::Expires];

    /// The names that people use. The first is the one that factsd writes.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Ticket => {
                &["ticket", "change", "ticket_id", "change_id", "change_ticket", "change_request"]
            }
            Self::Reason => &["reason", "justification"],
            Self::Owner => &["owner", "requested_by"],
            Self::Since => &["since", "start_date", "valid_from"],
            Self::Expires => &[
                "expires",
                "expiry",
                "until",
                "valid_until",
                "expiration_date",
                "expiration",
                "expiry_date",
                "expires_at",
                "expires_on",
                "end_date",
            ],
        }
    }

    pub fn name(self) -> &'static str {
        self.names()[0]
    }
}

/// The values in force for one host.
#[derive(Clone)]
pub struct Policy {
    pub max_age: SignedDuration,
    pub expiring_within: SignedDuration,
    pub owners: Vec<String>,
    /// Beyond the built-in ones, squeezed.
    pub flags: Vec<CompactString>,
    pub not_flags: Vec<Pattern>,
    /// The facts that decide a verdict. Empty means all.
    pub facts: Vec<String>,
    /// By squeezed name.
    pub fields: Vec<(CompactString, Field)>,
    pub required_fields: Vec<Field>,
    pub ticket_pattern: Option<read::TicketPattern>,
    pub date_order: Option<date::Order>,
    /// None turns a rule off.
    pub severity: Vec<(String, Option<Severity>)>,
    pub ignore: Vec<ignore::Ignore>,
    pub schemas: std::sync::Arc<schema::Schemas>,
    pub allow_unmanaged: Vec<Pattern>,
}

impl Default for Policy {
    fn default() -> Self {
        let named = |field: Field| field.names().iter().map(move |name| (squeeze(name), field));
        Self {
            max_age: SignedDuration::from_secs(90 * DAY),
            expiring_within: SignedDuration::from_secs(7 * DAY),
            owners: Vec::new(),
            flags: Vec::new(),
            not_flags: Vec::new(),
            facts: Vec::new(),
            fields: Field::ALL.into_iter().flat_map(named).collect(),
            required_fields: vec![Field::Ticket, Field::Reason, Field::Expires],
            ticket_pattern: None,
            date_order: None,
            severity: Vec::new(),
            ignore: Vec::new(),
            schemas: Default::default(),
            allow_unmanaged: Vec::new(),
        }
    }
}

impl Policy {
    /// Judges by these facts only, if any are named.
    pub fn narrow(&mut self, facts: &[String]) -> anyhow::Result<()> {
        // Such a name can match nothing, so every host would be clear.
        if let Some(bad) = facts.iter().find(|name| name.trim().is_empty() || name.contains(['/', '*', ',']))
        {
            anyhow::bail!("`{bad}` is not the name of one fact, such as `exception`");
        }
        if !facts.is_empty() {
            let bare = |name: &String| {
                name.trim().trim_start_matches("ansible_facts.").trim_start_matches("ansible_local.").into()
            };
            self.facts = facts.iter().map(bare).collect();
        }
        Ok(())
    }
}

/// A name without case or separators, so that `valid-until`, `validUntil` and INI's `validuntil` are one.
pub fn squeeze(name: &str) -> CompactString {
    name.chars()
        .filter(|character| character.is_alphanumeric())
        .map(|character| character.to_ascii_lowercase())
        .collect()
}

/// Whether the pattern names this path, or something that the path lies within.
pub fn covers(pattern: &Pattern, path: &str, separator: char) -> bool {
    pattern.as_str() == path
        || pattern.matches(path)
        || path.match_indices(separator).any(|(end, _)| pattern.matches(&path[..end]))
}

/// A setting's default, as it would be written.
pub fn default_value(key: &str) -> Option<crate::value::Node> {
    let (policy, days) =
        (Policy::default(), |length: SignedDuration| format!("{}d", length.as_secs() / DAY).into());
    let value: serde_json::Value = match key {
        "max_age" => days(policy.max_age),
        "expiring_within" => days(policy.expiring_within),
        "required_fields" => policy.required_fields.iter().map(|field| field.name()).collect(),
        "owners" | "flags" | "not_flags" | "facts" | "ignore" | "allow_unmanaged" => serde_json::json!([]),
        "fields" | "severity" | "schemas" => serde_json::json!({}),
        _ => return None,
    };
    Some(value.into())
}

//! One host's settings, and their defaults.

use std::sync::Arc;

use compact_str::CompactString;
use glob::Pattern;
use jiff::SignedDuration;
use serde_json::json;

use super::field::Field;
use super::ignore::Ignore;
use super::mark::Mark;
use super::pattern::TicketPattern;
use super::rule_name::{RuleName, Severity};
use super::schema::Schemas;
use super::tickets::TicketWords;
use crate::facts::value::SettingsId;
use crate::parse::date;
use crate::parse::text::squeeze;
use crate::parse::time::DAY;
use crate::parse::value::Node;

/// What enforcement and the veto do about a change that a freeze blocks.
#[derive(Clone, Copy, Eq, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Enforcement {
    Refuse,
    Warn,
}

/// The values in force for one host.
#[derive(Clone)]
pub struct Policy {
    pub id: SettingsId,
    pub max_age: SignedDuration,
    pub max_data_age: SignedDuration,
    pub renewal_gap: SignedDuration,
    pub expiring_within: SignedDuration,
    pub max_override: SignedDuration,
    pub enforcement: Enforcement,
    /// Each a mapping of a freeze's fields.
    pub calendar: Vec<Node>,
    pub marks: Vec<Mark>,
    pub owners: Vec<String>,
    /// Beyond the built-in ones, squeezed.
    pub flags: Vec<CompactString>,
    pub not_flags: Vec<Pattern>,
    /// The facts that decide a verdict. Empty means all.
    pub facts: Vec<String>,
    /// By squeezed name.
    pub fields: Vec<(CompactString, Field)>,
    pub required_fields: Vec<Field>,
    pub ticket_pattern: Option<TicketPattern>,
    pub ticket_words: TicketWords,
    pub date_order: Option<date::Order>,
    /// None turns a rule off.
    pub severity: Vec<(RuleName, Option<Severity>)>,
    pub ignore: Vec<Ignore>,
    pub schemas: Arc<Schemas>,
    pub allow_unmanaged: Vec<Pattern>,
    /// The packages whose holds are never stale.
    pub expected_holds: Vec<Pattern>,
}

impl Default for Policy {
    fn default() -> Self {
        let named = |field: Field| field.names().iter().map(move |name| (squeeze(name), field));
        Self {
            id: SettingsId::default(),
            max_age: SignedDuration::from_secs(90 * DAY),
            max_data_age: SignedDuration::from_secs(30 * DAY),
            renewal_gap: SignedDuration::from_secs(7 * DAY),
            expiring_within: SignedDuration::from_secs(7 * DAY),
            max_override: SignedDuration::from_secs(DAY),
            enforcement: Enforcement::Refuse,
            calendar: Vec::new(),
            marks: Vec::new(),
            owners: Vec::new(),
            flags: Vec::new(),
            not_flags: Vec::new(),
            facts: Vec::new(),
            fields: Field::ALL.into_iter().flat_map(named).collect(),
            required_fields: vec![Field::Ticket, Field::Reason, Field::Expires],
            ticket_pattern: None,
            ticket_words: TicketWords::default(),
            date_order: None,
            severity: Vec::new(),
            ignore: Vec::new(),
            schemas: Default::default(),
            allow_unmanaged: Vec::new(),
            expected_holds: Vec::new(),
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

/// A setting's default, as it would be written.
pub fn default_value(key: &str) -> Option<Node> {
    let policy = Policy::default();
    let days = |length: SignedDuration| json!(format!("{}d", length.as_secs() / DAY));
    let value = match key {
        "max_age" => days(policy.max_age),
        "max_data_age" => days(policy.max_data_age),
        "renewal_gap" => days(policy.renewal_gap),
        "expiring_within" => days(policy.expiring_within),
        "required_fields" => policy.required_fields.iter().map(|field| field.name()).collect(),
        "max_override" => json!(format!("{}h", policy.max_override.as_hours())),
        "enforcement" => json!("refuse"),
        "calendar" | "marks" | "owners" | "flags" | "not_flags" | "facts" | "ignore" | "allow_unmanaged"
        | "expected_holds" => {
            json!([])
        }
        "fields" | "severity" | "schemas" | "ticket_states" | "ticket_columns" => json!({}),
        _ => return None,
    };
    Some(value.into())
}

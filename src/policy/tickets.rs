//! A site's own words for the states of tickets, and for the columns of its exports.

use compact_str::CompactString;

use super::shape::{Result, choice, list, mapping, text};
use crate::parse::text::squeeze;
use crate::parse::value::Node;

#[derive(Clone, Copy, Debug, Eq, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Standing {
    Open,
    Closed,
    Unapproved,
}

/// What an export can say of a ticket.
#[derive(Clone, Copy, Debug, Eq, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Column {
    #[strum(to_string = "id", serialize = "ticket", serialize = "number", serialize = "key")]
    Id,
    #[strum(to_string = "state", serialize = "status")]
    State,
    Category,
    Resolution,
    Approval,
    #[strum(to_string = "approved_at", serialize = "approval_set")]
    ApprovedAt,
    #[strum(to_string = "planned_end", serialize = "end", serialize = "end_date")]
    PlannedEnd,
    #[strum(to_string = "configuration_item", serialize = "ci", serialize = "cmdb_ci", serialize = "host")]
    ConfigurationItem,
}

/// Each word is squeezed.
#[derive(Clone, Default)]
pub struct TicketWords {
    pub states: Vec<(Standing, CompactString)>,
    pub columns: Vec<(Column, CompactString)>,
}

impl TicketWords {
    pub(super) fn read(root: &Node) -> Result<Self> {
        Ok(Self {
            states: words_by_name(root, "ticket_states", "state")?,
            columns: words_by_name(root, "ticket_columns", "column")?,
        })
    }

    pub fn standing_of(&self, label: &str) -> Option<Standing> {
        let label = fold(label);
        self.states.iter().find(|(_, word)| *word == label).map(|(standing, _)| *standing)
    }
}

/// A state may be a number with a sign, or have letters beyond ASCII in either case.
pub fn fold(word: &str) -> CompactString {
    match word.trim().parse::<i32>() {
        Ok(number) => number.to_string().into(),
        Err(_) => squeeze(&word.to_lowercase()),
    }
}

fn words_by_name<T>(root: &Node, setting: &str, what: &str) -> Result<Vec<(T, CompactString)>>
where
    T: Copy + std::str::FromStr + strum::VariantNames,
{
    let Some(node) = root.get(setting) else { return Ok(Vec::new()) };
    let mut words = Vec::new();
    for entry in mapping(node, &format!("`{setting}`"))? {
        let name: T = choice(&entry.key, entry.key_span, what)?;
        words.extend(list(&entry.node, text)?.iter().map(|word| (name, fold(word))));
    }
    Ok(words)
}

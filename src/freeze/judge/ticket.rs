//! What the exports say of each ticket, whichever way people type its number.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use crate::parse::date::Moment;

/// From the best for a freeze to the worst.
#[derive(Clone, Copy, Debug, Default, Eq, Ord, PartialEq, PartialOrd)]
pub enum TicketState {
    Open,
    /// Its label is not known to mean open or closed.
    Unclear,
    /// An export can be partial, so this is neither open nor closed.
    #[default]
    Absent,
    Closed,
    /// Rejected, or still a draft.
    Unapproved,
}

#[derive(Clone, Debug, Default)]
pub struct Ticket {
    pub state: TicketState,
    /// The export's own word for the state. None if it is absent, or its row has more cells than titles.
    pub label: Option<String>,
    pub approved: Option<Approved>,
    pub planned_end: Option<Moment>,
    /// The host or service that it is about.
    pub configuration_item: Option<String>,
}

/// When a ticket's approval was last decided.
#[derive(Clone, Copy, Debug)]
pub struct Approved {
    /// As the export has it.
    pub at: Moment,
    /// The earliest that this can be, if the export does not give its zone.
    pub earliest: Timestamp,
}

/// What only some exports say of a ticket.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub enum Detail {
    ApprovalTime,
    PlannedEnd,
    ConfigurationItem,
}

impl TicketState {
    /// Whether nobody can be said to approve of a freeze under such a ticket.
    pub fn is_void(self) -> bool {
        matches!(self, Self::Closed | Self::Unapproved)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Closed => "closed",
            Self::Unapproved => "unapproved",
            Self::Unclear | Self::Absent => "unknown",
        }
    }
}

#[derive(Default)]
pub struct Tickets {
    by_id: HashMap<String, Ticket>,
    /// The details that could not be read for some ticket.
    pub unreadable: HashSet<Detail>,
}

impl Tickets {
    /// What any export calls void stays so: a false alarm is looked into, and a missed one is not.
    pub fn insert(&mut self, id: &str, ticket: Ticket) {
        let known = self.by_id.entry(normalise(id)).or_default();
        if !known.state.is_void() {
            (known.state, known.label) = (ticket.state, ticket.label);
        }
        known.approved = ticket.approved.or(known.approved);
        known.planned_end = ticket.planned_end.or(known.planned_end);
        known.configuration_item = ticket.configuration_item.or(known.configuration_item.take());
    }

    /// Those that some ticket has, and that could always be read.
    pub fn details(&self) -> Vec<Detail> {
        let has = |ticket: &Ticket, detail| match detail {
            Detail::ApprovalTime => ticket.approved.is_some(),
            Detail::PlannedEnd => ticket.planned_end.is_some(),
            Detail::ConfigurationItem => ticket.configuration_item.is_some(),
        };
        let all = [Detail::ApprovalTime, Detail::PlannedEnd, Detail::ConfigurationItem];
        all.into_iter()
            .filter(|detail| !self.unreadable.contains(detail))
            .filter(|detail| self.by_id.values().any(|ticket| has(ticket, *detail)))
            .collect()
    }

    /// `written` may be a link, have words around the number, or name several. One open ticket is enough.
    pub fn find(&self, written: &str) -> Ticket {
        if let Some(ticket) = self.by_id.get(&normalise(written)) {
            return ticket.clone();
        }
        let absent = Ticket::default();
        // Much in a link looks like an id, and is none.
        let if_not_found = (!written.contains("://")).then_some(&absent);
        let tickets = ids_in(written).filter_map(|id| self.by_id.get(&normalise(id)).or(if_not_found));
        tickets.min_by_key(|ticket| ticket.state).cloned().unwrap_or_default()
    }
}

/// The words that start with a letter and end in a digit.
pub fn ids_in(written: &str) -> impl Iterator<Item = &str> {
    let words = written.split(|character: char| !character.is_alphanumeric() && !"-_.".contains(character));
    let without_full_stops = words.flat_map(|word| {
        let is_dotted_number = word.split('.').skip(1).all(|part| part.parse::<u64>().is_ok());
        word.split(move |character| character == '.' && !is_dotted_number)
    });
    without_full_stops.filter(|word| {
        word.starts_with(char::is_alphabetic) && word.ends_with(|last: char| last.is_ascii_digit())
    })
}

pub fn is_same(one: &str, other: &str) -> bool {
    normalise(one) == normalise(other)
}

/// `CHG-004417`, `chg4417` and `CHG0004417` are one ticket. `S3-12` and `S-312` are two, and so are `OPS-1-12`
/// and `OPS-1.12`, since what stands between two numbers is part of the id.
pub fn normalise(id: &str) -> String {
    let id = id.trim().trim_start_matches('#').to_uppercase();
    let before = id.trim_end_matches(|character: char| character.is_ascii_digit());
    let number = id[before.len()..].trim_start_matches('0');
    let prefix = before.trim_end_matches(|character: char| !character.is_alphanumeric());
    let follows_a_number = prefix.ends_with(|last: char| last.is_ascii_digit())
        && !prefix
            .trim_end_matches(|character: char| character.is_ascii_digit())
            .ends_with(char::is_alphabetic);
    if follows_a_number && before.len() < id.len() {
        format!("{before}{number}")
    } else {
        format!("{prefix}-{number}")
    }
}

//! Which tickets are open, whichever way people type their numbers.

use std::collections::HashMap;

#[derive(Clone, Debug, Eq, PartialEq)]
pub enum TicketState {
    /// Each with the export's own word for it.
    Open(String),
    Closed(String),
    /// A state that is not known to be either.
    Unclear(String),
    /// An export can be partial, so this is neither open nor closed.
    Absent,
}

impl TicketState {
    pub fn is_closed(&self) -> bool {
        matches!(self, Self::Closed(_))
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Open(_) => "open",
            Self::Closed(_) => "closed",
            Self::Unclear(_) | Self::Absent => "unknown",
        }
    }

    pub fn label(&self) -> Option<&str> {
        match self {
            Self::Open(label) | Self::Closed(label) | Self::Unclear(label) => Some(label),
            Self::Absent => None,
        }
    }
}

#[derive(Default)]
pub struct Tickets(HashMap<String, TicketState>);

impl Tickets {
    /// A ticket that any export calls closed stays closed: a false alarm is looked into, a missed one is not.
    pub fn insert(&mut self, id: &str, state: TicketState) {
        let known = self.0.entry(normalise(id)).or_insert(TicketState::Absent);
        if !known.is_closed() {
            *known = state;
        }
    }

    /// `written` may be a link, have words around the number, or name several. One open ticket is enough.
    pub fn state(&self, written: &str) -> TicketState {
        if let Some(state) = self.0.get(&normalise(written)) {
            return state.clone();
        }
        let words =
            written.split(|character: char| !character.is_alphanumeric() && !"-_".contains(character));
        let ids = words.filter(|word| {
            word.starts_with(char::is_alphabetic) && word.ends_with(|last: char| last.is_ascii_digit())
        });
        let is_link = written.contains("://");
        let states =
            ids.filter_map(|id| self.0.get(&normalise(id)).or((!is_link).then_some(&TicketState::Absent)));
        let rank = |state: &&TicketState| (!matches!(state, TicketState::Open(_)), state.is_closed());
        states.min_by_key(rank).cloned().unwrap_or(TicketState::Absent)
    }
}

pub fn is_same(one: &str, other: &str) -> bool {
    normalise(one) == normalise(other)
}

/// `CHG-004417`, `chg4417` and `CHG0004417` are one ticket. `S3-12` and `S-312` are two.
pub fn normalise(id: &str) -> String {
    let id = id.trim().trim_start_matches('#').to_uppercase();
    let prefix = id.trim_end_matches(|character: char| character.is_ascii_digit());
    let number = id[prefix.len()..].trim_start_matches('0');
    format!("{}-{number}", prefix.trim_end_matches(|character: char| !character.is_alphanumeric()))
}

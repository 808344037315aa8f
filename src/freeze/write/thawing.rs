//! What `thaw` is asked to lift, and how it lifts it.

use jiff::Timestamp;

use super::exception_file::ExceptionFile;
use super::journal_entry::{Entry, Event};
use super::outcome::{Done, Outcome};
use crate::policy::field::Field;

pub enum Thaw {
    Ticket(String),
    TheOnlyOne,
    All,
}

impl Thaw {
    pub(super) fn apply(&self, file: &mut ExceptionFile, now: Timestamp) -> Done {
        let chosen = match self {
            Self::Ticket(ticket) => file.under(ticket),
            Self::TheOnlyOne | Self::All => file.standing(),
        };
        let freezes = || chosen.iter().map(|index| &file.freezes[*index]);
        let mut described: Vec<String> = freezes().map(|freeze| freeze.describe()).collect();
        let mut named: Vec<_> = freezes().map(|freeze| freeze.text(Field::Ticket)).collect();
        match (self, chosen.len()) {
            (Self::TheOnlyOne | Self::All, 0) if file.had_stand_in && !file.holds_anything() => {
                described.push("it stood in for freezes that have gone".into());
                named.push(None);
            }
            (_, 0) => return Outcome::NoneToLift.into(),
            (Self::TheOnlyOne, 2..) => return Outcome::Several(described).into(),
            _ => {}
        }
        file.lift(&chosen);
        file.finish_handovers(now);
        file.fill_change_control();
        let events = named.iter().map(|ticket| Entry::new(Event::Thaw, ticket.as_deref(), now)).collect();
        Done { outcome: Outcome::Lifted(described), named, events, warnings: Vec::new() }
    }
}

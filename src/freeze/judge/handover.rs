//! A renewal that starts on a later day. The freeze before it holds until then, and no longer.

use std::collections::HashMap;

use jiff::Timestamp;

use super::exemption::Exemption;
use super::ticket;
use crate::freeze::recognise::layout;
use crate::policy::field::Field;

/// How `takes_over_from` names the freeze under this ticket.
pub fn name_for(ticket: Option<&str>) -> &str {
    ticket.unwrap_or("no ticket")
}

/// The tickets whose renewals have started, each with the time at which that was.
pub struct TakenOver(HashMap<String, Timestamp>);

impl TakenOver {
    pub fn by<'a>(freezes: impl Iterator<Item = &'a Exemption>, now: Timestamp) -> Self {
        let handover = |renewal: &Exemption| {
            let (old, time) = (renewal.text(Field::TakesOverFrom)?, renewal.terms.starts?.start());
            (layout::is_liftable(renewal.key()) && time <= now).then(|| (ticket::normalise(old), time))
        };
        Self(freezes.filter_map(handover).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// When a renewal took over from the freeze. One does so only from a freeze that starts before it, so a circle
    /// of them cannot end them all.
    pub fn time_for(&self, freeze: &Exemption) -> Option<Timestamp> {
        if self.is_empty() || !layout::is_liftable(freeze.key()) || freeze.record.has_synonym {
            return None;
        }
        let time = self.0.get(&ticket::normalise(name_for(freeze.text(Field::Ticket))))?;
        freeze.terms.starts.is_none_or(|starts| starts.start() < *time).then_some(*time)
    }

    pub fn includes(&self, freeze: &Exemption) -> bool {
        self.time_for(freeze).is_some()
    }
}

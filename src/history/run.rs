//! Freezes on one host that follow each other less than `renewal_gap` apart.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

const MOST_TICKETS: usize = 5;

#[derive(Clone, Deserialize, Serialize)]
pub struct FreezeRun {
    pub started: Timestamp,
    pub freezes: usize,
    /// Of the last few, oldest first. None for a freeze with no ticket.
    pub tickets: Vec<Option<String>>,
    /// False where an end is known only to within a survey, so that a pause may have been longer.
    pub is_exact: bool,
}

impl FreezeRun {
    pub(super) fn starting(started: Timestamp) -> Self {
        Self { started, freezes: 0, tickets: Vec::new(), is_exact: true }
    }

    pub(super) fn with(mut self, started: Timestamp, ticket: Option<&str>) -> Self {
        if self.tickets.len() >= MOST_TICKETS {
            self.tickets.remove(0);
        }
        self.tickets.push(ticket.map(String::from));
        Self { started: self.started.min(started), freezes: self.freezes.saturating_add(1), ..self }
    }
}

//! One exemption, as the register, the guard and the module all give it. Fields are added, never renamed.

use jiff::Timestamp;
use serde::Serialize;

use super::judgement::{Exemption, Judgement, State};
use super::ticket::TicketState;
use crate::parse::time;
use crate::policy::field::Field;

#[derive(Serialize)]
pub struct Row {
    pub host: String,
    pub key: String,
    pub state: State,
    pub ticket: Option<String>,
    pub ticket_state: Option<&'static str>,
    /// The export's own word for the ticket's state.
    pub ticket_status: Option<String>,
    pub owner: Option<String>,
    pub reason: Option<String>,
    pub since: Option<Timestamp>,
    /// As written, if it cannot be read.
    pub expires: Option<String>,
    pub age_days: Option<i64>,
    pub path: String,
}

impl Row {
    fn new(host: &str, exemption: &Exemption, now: Timestamp) -> Self {
        let text = |field| exemption.text(field).map(String::from);
        let since = exemption.start.map(|(start, _)| start);
        Self {
            host: host.into(),
            key: exemption.key.clone(),
            state: exemption.state,
            ticket: text(Field::Ticket),
            ticket_state: exemption.ticket_state.as_ref().map(TicketState::name),
            ticket_status: exemption.ticket_state.as_ref().and_then(TicketState::label).map(String::from),
            owner: text(Field::Owner),
            reason: text(Field::Reason),
            since,
            expires: exemption.expires().map(|expires| expires.to_string()).or_else(|| text(Field::Expires)),
            age_days: since.map(|since| (since.duration_until(now).as_secs() / time::DAY).max(0)),
            path: exemption.path.clone(),
        }
    }

    pub fn all(host: &str, judgement: &Judgement, now: Timestamp) -> Vec<Self> {
        judgement.exemptions.iter().map(|exemption| Self::new(host, exemption, now)).collect()
    }
}

//! One exemption, as the register, the guard and the module all give it. Fields are added, never renamed.

use jiff::Timestamp;
use serde::Serialize;

use super::exemption::{Exemption, State};
use crate::freeze::recognise::record::Source;
use crate::parse::{time, window};
use crate::policy::action::Action;
use crate::policy::field::Field;

#[derive(Clone, Serialize)]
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
    pub source: Source,
    pub approver: Option<String>,
    pub starts: Option<String>,
    /// Each of these is null where the freeze does not narrow itself that way.
    pub only: Option<Vec<Action>>,
    pub during: Option<Vec<String>>,
    pub except: Option<Vec<String>>,
    /// True for a blackout and for the calendar, which nobody has to lift.
    pub ends_by_itself: bool,
    /// How many security updates wait behind it. Only the register knows that.
    pub pending_security: Option<usize>,
    /// `starts`, `only` and the windows, in words.
    #[serde(skip)]
    pub limits: String,
    /// What the rules have found wrong with it, if they ran.
    #[serde(skip)]
    pub faults: Vec<String>,
}

impl Row {
    pub fn new(host: &str, exemption: &Exemption, now: Timestamp) -> Self {
        let text = |field| exemption.text(field).map(String::from);
        let since = exemption.start.map(|(start, _)| start);
        let windows =
            |field| exemption.text(field).map(|text| window::each(text).map(String::from).collect());
        Self {
            host: host.into(),
            key: exemption.key().into(),
            state: exemption.state,
            ticket: text(Field::Ticket),
            ticket_state: exemption.ticket.as_ref().map(|ticket| ticket.state.name()),
            ticket_status: exemption.ticket.as_ref().and_then(|ticket| ticket.label.clone()),
            owner: text(Field::Owner),
            reason: text(Field::Reason),
            since,
            expires: exemption.expiry_in_words(),
            age_days: since.map(|since| (since.duration_until(now).as_secs() / time::DAY).max(0)),
            path: exemption.path.clone(),
            source: exemption.record.source,
            approver: text(Field::Approver),
            starts: exemption.terms.starts.map(|starts| starts.to_string()).or_else(|| text(Field::Starts)),
            only: Some(exemption.terms.only.clone()).filter(|only| !only.is_empty()),
            during: windows(Field::During),
            except: windows(Field::Except),
            ends_by_itself: exemption.record.ends_by_itself,
            pending_security: None,
            limits: exemption.limits().join(", "),
            faults: Vec::new(),
        }
    }
}

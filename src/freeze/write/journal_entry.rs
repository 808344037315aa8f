//! One line of the journal: who froze, extended, renewed, thawed or overrode, and when.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::freeze::judge::exemption::Exemption;
use crate::freeze::judge::overriding::Override;
use crate::parse::secret;
use crate::parse::text::BOM;
use crate::policy::field::Field;
use crate::sys::accounts;

const VERSION: u32 = 1;
const MOST_CHARACTERS: usize = 500;

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    Freeze,
    Extend,
    Renew,
    Thaw,
    Override,
    OverrideEnd,
}

#[derive(Deserialize, Serialize)]
pub struct Entry {
    factsd_journal: u32,
    pub time: Timestamp,
    pub user: String,
    pub event: Event,
    pub ticket: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approver: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub starts: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only: Option<String>,
    /// The run of Ansible to which an override is confined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
}

impl Entry {
    pub fn new(event: Event, ticket: Option<&str>, time: Timestamp) -> Self {
        let (user, ticket) = (accounts::caller(), ticket.map(bounded));
        Self {
            factsd_journal: VERSION,
            time,
            user,
            event,
            ticket,
            replaces: None,
            reason: None,
            owner: None,
            approver: None,
            expires: None,
            starts: None,
            only: None,
            run: None,
        }
    }

    /// None for a line that is damaged, or of a later version.
    pub fn read(line: &str) -> Option<Self> {
        let entry: Self = serde_json::from_str(&secret::masked_prose(line.trim_start_matches(BOM))).ok()?;
        (entry.factsd_journal == VERSION).then_some(entry)
    }

    pub(super) fn of_freeze(event: Event, freeze: &Exemption, time: Timestamp) -> Self {
        let text = |field| freeze.text(field).map(bounded);
        Self {
            reason: text(Field::Reason),
            owner: text(Field::Owner),
            approver: text(Field::Approver),
            expires: text(Field::Expires),
            starts: text(Field::Starts),
            only: text(Field::Only),
            ..Self::new(event, freeze.text(Field::Ticket), time)
        }
    }

    pub(super) fn of_override(terms: &Override) -> Self {
        Self {
            reason: Some(bounded(&terms.reason)),
            expires: Some(terms.expires.to_string()),
            ..Self::new(Event::Override, Some(&terms.ticket), terms.since)
        }
    }
}

fn bounded(text: &str) -> String {
    secret::masked_prose(text).chars().take(MOST_CHARACTERS).collect()
}

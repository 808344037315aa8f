//! The times at which changes were let past a host's freezes.

use jiff::Timestamp;
use serde::Serialize;

use crate::freeze::judge::overriding::Override;
use crate::freeze::write::journal_entry::{Entry, Event};

#[derive(Serialize)]
pub struct OverridePeriod {
    pub host: String,
    pub ticket: Option<String>,
    pub reason: Option<String>,
    pub user: String,
    pub started: Timestamp,
    /// None while it lasts.
    pub ended: Option<Timestamp>,
    pub expires: Option<Timestamp>,
}

/// One host's, oldest first.
#[derive(Default)]
pub struct Overrides(Vec<OverridePeriod>);

impl Overrides {
    /// Either event ends the override before it.
    pub(super) fn apply(&mut self, host: &str, entry: &Entry) {
        if let Some(last) =
            self.0.last_mut().filter(|last| last.expires.is_none_or(|expires| entry.time < expires))
        {
            last.ended.get_or_insert(entry.time);
        }
        if entry.event == Event::Override {
            self.0.push(OverridePeriod {
                host: host.into(),
                ticket: entry.ticket.clone(),
                reason: entry.reason.clone(),
                user: entry.user.clone(),
                started: entry.time,
                ended: None,
                expires: entry.expires.as_deref().and_then(|expires| expires.parse().ok()),
            });
        }
    }

    /// One that lasts during a survey counts even if the journal has lost it.
    pub(super) fn see(&mut self, host: &str, lasting: Option<&Override>) {
        let Some(terms) = lasting.filter(|terms| self.0.iter().all(|known| known.started != terms.since))
        else {
            return;
        };
        self.0.push(OverridePeriod {
            host: host.into(),
            ticket: Some(terms.ticket.clone()),
            reason: Some(terms.reason.clone()),
            user: terms.user.clone(),
            started: terms.since,
            ended: None,
            expires: Some(terms.expires),
        });
    }

    pub(super) fn settled(mut self, until: Timestamp) -> Vec<OverridePeriod> {
        for period in &mut self.0 {
            period.ended = period.ended.or(period.expires).filter(|ended| *ended <= until);
        }
        self.0
    }
}

//! The times at which changes were let past a host's freezes.

use jiff::Timestamp;
use serde::Serialize;

use crate::freeze::judge::overriding::Override;
use crate::freeze::write::journal_entry::{Entry, Event};

#[derive(Clone, Serialize)]
pub struct OverridePeriod {
    pub host: String,
    pub ticket: Option<String>,
    pub reason: Option<String>,
    pub user: String,
    pub started: Timestamp,
    /// None while it lasts.
    pub ended: Option<Timestamp>,
    pub expires: Option<Timestamp>,
    /// One that is confined to a run of Ansible opens the host to nothing else.
    #[serde(skip)]
    is_for_a_run: bool,
}

/// One host's, oldest first.
#[derive(Clone, Default)]
pub struct Overrides(Vec<OverridePeriod>);

impl Overrides {
    pub(super) fn apply(&mut self, host: &str, entry: &Entry) {
        let is_for_a_run = entry.run.is_some();
        if matches!(entry.event, Event::Override | Event::OverrideEnd) && !is_for_a_run {
            self.end_at(entry.time);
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
                is_for_a_run,
            });
        }
    }

    /// What an observation shows counts, whatever the journal has lost or lacks.
    pub(super) fn see(&mut self, host: &str, lasting: Option<&Override>, now: Timestamp) {
        let Some(Override { ticket, reason, user, since, expires }) = lasting.cloned() else {
            return self.end_at(now);
        };
        self.0.retain(|known| known.is_for_a_run || known.started != since);
        self.end_at(since);
        let (host, ticket, reason, expires) = (host.into(), Some(ticket), Some(reason), Some(expires));
        self.0.push(OverridePeriod {
            host,
            ticket,
            reason,
            user,
            started: since,
            ended: None,
            expires,
            is_for_a_run: false,
        });
    }

    fn end_at(&mut self, time: Timestamp) {
        let last = self.0.iter_mut().rfind(|period| !period.is_for_a_run);
        if let Some(last) =
            last.filter(|last| last.started <= time && last.expires.is_none_or(|expires| time < expires))
        {
            last.ended.get_or_insert(time);
        }
    }

    pub(super) fn lasting(&self, now: Timestamp) -> Option<Override> {
        let lasts =
            |period: &&OverridePeriod| period.started <= now && period.ended.or(period.expires) > Some(now);
        let period = self.0.iter().filter(|period| !period.is_for_a_run).rfind(lasts)?.clone();
        let (ticket, reason) = (period.ticket.unwrap_or_default(), period.reason.unwrap_or_default());
        Some(Override { ticket, reason, user: period.user, since: period.started, expires: period.expires? })
    }

    pub(super) fn until(&self, until: Timestamp) -> impl Iterator<Item = OverridePeriod> {
        self.0.iter().cloned().map(move |period| OverridePeriod {
            ended: period.ended.or(period.expires).filter(|ended| *ended <= until),
            ..period
        })
    }
}

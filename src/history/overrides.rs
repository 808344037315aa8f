//! The times at which changes were let past a host's freezes.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::freeze::judge::overriding::Override;
use crate::freeze::judge::ticket::Tickets;
use crate::freeze::write::journal_entry::{Entry, Event};

#[derive(Clone, Deserialize, Serialize)]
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
    pub is_for_a_run: bool,
    /// Only a history that was given tickets has it.
    #[serde(skip_deserializing)]
    pub ticket_state: Option<String>,
}

/// A survey carries no more forward.
const MOST_CARRIED: usize = 10;

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Overrides {
    /// One host's, oldest first.
    all: Vec<OverridePeriod>,
    /// Until this time, one may have lasted that was not carried forward, or that the journal has lost.
    forgotten_until: Option<Timestamp>,
}

impl OverridePeriod {
    fn end(&self) -> Timestamp {
        self.ended.or(self.expires).unwrap_or(Timestamp::MAX)
    }
}

impl Overrides {
    pub(super) fn apply(&mut self, host: &str, entry: &Entry) {
        let is_for_a_run = entry.run.is_some();
        if matches!(entry.event, Event::Override | Event::OverrideEnd) && !is_for_a_run {
            self.end_at(entry.time);
        }
        if entry.event == Event::Override {
            self.all.push(OverridePeriod {
                host: host.into(),
                ticket: entry.ticket.clone(),
                reason: entry.reason.clone(),
                user: entry.user.clone(),
                started: entry.time,
                ended: None,
                expires: entry.expires.as_deref().and_then(|expires| expires.parse().ok()),
                is_for_a_run,
                ticket_state: None,
            });
        }
    }

    /// What an observation shows counts, whatever the journal has lost or lacks.
    pub(super) fn see(&mut self, host: &str, lasting: Option<&Override>, now: Timestamp) {
        let Some(Override { ticket, reason, user, since, expires }) = lasting.cloned() else {
            return self.end_at(now);
        };
        self.all.retain(|known| known.is_for_a_run || known.started != since);
        self.end_at(since);
        let (host, ticket, reason, expires) = (host.into(), Some(ticket), Some(reason), Some(expires));
        self.all.push(OverridePeriod {
            host,
            ticket,
            reason,
            user,
            started: since,
            ended: None,
            expires,
            is_for_a_run: false,
            ticket_state: None,
        });
    }

    fn end_at(&mut self, time: Timestamp) {
        let last = self.all.iter_mut().rfind(|period| !period.is_for_a_run);
        if let Some(last) =
            last.filter(|last| last.started <= time && last.expires.is_none_or(|expires| time < expires))
        {
            last.ended.get_or_insert(time);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty() && self.forgotten_until.is_none()
    }

    /// Keeps the last few of those that ended after `time`.
    pub(super) fn forget_before(&mut self, time: Option<Timestamp>) {
        self.all.retain(|period| Some(period.end()) >= time);
        let forgotten = self.all.drain(..self.all.len().saturating_sub(MOST_CARRIED));
        self.forgotten_until = forgotten.map(|period| period.end()).max().max(self.forgotten_until);
    }

    pub(super) fn note_lost_until(&mut self, time: Timestamp) {
        self.forgotten_until = self.forgotten_until.max(Some(time));
    }

    pub(super) fn any_between(&self, from: Timestamp, until: Timestamp) -> bool {
        Some(from) <= self.forgotten_until
            || self.all.iter().any(|period| period.started <= until && from <= period.end())
    }

    pub(super) fn lasting(&self, now: Timestamp) -> Option<Override> {
        let lasts =
            |period: &&OverridePeriod| period.started <= now && period.ended.or(period.expires) > Some(now);
        let period = self.all.iter().filter(|period| !period.is_for_a_run).rfind(lasts)?.clone();
        let (ticket, reason) = (period.ticket.unwrap_or_default(), period.reason.unwrap_or_default());
        Some(Override { ticket, reason, user: period.user, since: period.started, expires: period.expires? })
    }

    pub(super) fn until(
        &self,
        until: Timestamp,
        tickets: Option<&Tickets>,
    ) -> impl Iterator<Item = OverridePeriod> {
        self.all.iter().cloned().map(move |period| OverridePeriod {
            ended: period.ended.or(period.expires).filter(|ended| *ended <= until),
            ticket_state: tickets
                .zip(period.ticket.as_deref())
                .map(|(tickets, id)| tickets.find(id).state.name().into()),
            ..period
        })
    }
}

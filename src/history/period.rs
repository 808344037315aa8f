//! One freeze under one ticket, from its start to its end, with each revision of its terms.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::declaration::Declaration;
use super::run::FreezeRun;
use crate::freeze::judge::exemption::{AgeFrom, Exemption, JudgedAt};
use crate::freeze::judge::ticket;
use crate::parse::time;
use crate::policy::field::Field;
use crate::policy::settings::Policy;

/// What shows when a period started or ended.
#[derive(Clone, Copy, Deserialize, Eq, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TimeSource {
    Journal,
    Starts,
    Since,
    Expires,
    /// These two show only that it had happened by then.
    Mtime,
    Survey,
}

/// The start or the end of a period.
#[derive(Clone, Deserialize, Serialize)]
pub struct Bound {
    pub time: Timestamp,
    pub from: TimeSource,
    /// Where `time` is only the latest that it can be: the earliest, if that is known.
    pub after: Option<Timestamp>,
    /// The user in the journal.
    pub by: Option<String>,
}

/// A period's terms, from one time until the next revision.
#[derive(Clone, Deserialize, Serialize)]
pub struct Revision {
    pub(super) from: Timestamp,
    pub(super) declaration: Declaration,
    /// When the freeze's age counts from, and what shows that.
    pub(super) age_from: Option<(Timestamp, AgeFrom)>,
    pub extensions: usize,
    /// For how long the freeze is known to have stood expired before it was extended.
    pub days_lapsed: i64,
    /// The last user who changed the terms, by the journal.
    pub(super) revised_by: Option<String>,
    /// The journal has only some of the terms, so the next survey fills in the rest.
    pub(super) is_from_journal: bool,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Period {
    pub started: Bound,
    pub ended: Option<Bound>,
    /// The last time at which a survey or the journal shows it standing.
    pub last_seen: Timestamp,
    /// The ticket before it.
    pub renews: Option<String>,
    pub(super) is_renewed: bool,
    /// The run of freezes that ends with this one. None until it has started.
    pub(super) run: Option<FreezeRun>,
    /// Whether its host or its file is out of sight.
    pub(super) is_hidden: bool,
    /// Of the last survey that saw it.
    pub(super) inventory: String,
    /// Whether a survey has seen it after its start.
    pub(super) was_in_force: bool,
    pub(super) latest: Revision,
    #[serde(skip)]
    earlier: Vec<Revision>,
}

impl From<AgeFrom> for TimeSource {
    fn from(from: AgeFrom) -> Self {
        match from {
            AgeFrom::Starts => Self::Starts,
            AgeFrom::Since | AgeFrom::InForceSince => Self::Since,
            AgeFrom::Journal => Self::Journal,
            AgeFrom::Mtime => Self::Mtime,
            AgeFrom::Survey => Self::Survey,
        }
    }
}

impl Bound {
    pub(super) fn new(time: Timestamp, from: TimeSource) -> Self {
        Self { time, from, after: None, by: None }
    }

    pub fn is_exact(&self) -> bool {
        !matches!(self.from, TimeSource::Mtime | TimeSource::Survey)
    }
}

impl Revision {
    pub(super) fn judge(&self, policy: &Policy, judged_at: JudgedAt) -> Exemption {
        let (record, path) = (self.declaration.to_record(), self.declaration.path.clone());
        Exemption::judge(record, path, self.age_from, policy, judged_at).0
    }
}

impl Period {
    /// It counts as declared from `from`, which is before its start if it has a `starts`.
    pub(super) fn new(started: Bound, from: Timestamp, declaration: Declaration) -> Self {
        let (age_from, extensions, days_lapsed, revised_by, is_from_journal) = Default::default();
        Self {
            last_seen: started.time,
            started,
            ended: None,
            renews: None,
            is_renewed: false,
            run: None,
            is_hidden: false,
            inventory: String::new(),
            was_in_force: false,
            latest: Revision {
                from,
                declaration,
                age_from,
                extensions,
                days_lapsed,
                revised_by,
                is_from_journal,
            },
            earlier: Vec::new(),
        }
    }

    pub(super) fn ticket(&self) -> Option<&str> {
        self.latest.declaration.text(Field::Ticket)
    }

    pub(super) fn has_ticket(&self, ticket: Option<&str>) -> bool {
        self.ticket() == ticket
            || self.ticket().zip(ticket).is_some_and(|(one, other)| ticket::is_same(one, other))
    }

    /// A `since` that is only a day may mean any time of it.
    pub(super) fn began_by(&self, terms: &Revision, policy: &Policy) -> Timestamp {
        let since =
            terms.declaration.moment(Field::Since, policy).filter(|_| self.started.from == TimeSource::Since);
        since.map_or(self.started.time, |since| since.end().max(self.started.time))
    }

    /// Adds what only the period shows of its freeze.
    pub(super) fn describe(&self, freeze: Exemption, terms: &Revision, policy: &Policy) -> Exemption {
        let written_by = self.started.by.iter().chain(&terms.revised_by).cloned().collect();
        let renewed_at = terms.declaration.moment(Field::RenewedAt, policy).map(|renewed| renewed.end());
        Exemption { began_by: renewed_at.max(Some(self.began_by(terms, policy))), written_by, ..freeze }
    }

    /// None before it was declared.
    pub(super) fn revision_at(&self, time: Timestamp) -> Option<&Revision> {
        self.earlier.iter().chain([&self.latest]).rfind(|revision| revision.from <= time)
    }

    pub(super) fn revise(&mut self, from: Timestamp, declaration: Declaration) {
        let expiries = self.latest.declaration.expiry.zip(declaration.expiry);
        let mut next = Revision { from, declaration, ..self.latest.clone() };
        if let Some((old, _)) = expiries.filter(|(old, new)| new > old) {
            next.extensions = next.extensions.saturating_add(1);
            next.days_lapsed =
                next.days_lapsed.saturating_add(time::days_between(old, self.last_seen).max(0));
        }
        self.earlier.push(std::mem::replace(&mut self.latest, next));
    }

    /// A freeze starts at its `starts`, unless it has been in force already.
    pub(super) fn follow_starts(&mut self, starts: Option<Timestamp>) {
        let Some(starts) = starts.filter(|_| !self.was_in_force) else { return };
        if starts > self.started.time || self.started.from == TimeSource::Starts {
            self.started = Bound { by: self.started.by.take(), ..Bound::new(starts, TimeSource::Starts) };
        }
    }

    /// Whatever a host's clock says, a period cannot end before it was last seen.
    pub(super) fn end(&mut self, end: Bound) {
        let (time, after) = (end.time.max(self.last_seen), (!end.is_exact()).then_some(self.last_seen));
        self.started.time = self.started.time.min(time);
        self.ended = Some(Bound { time, after, ..end });
    }

    /// Whether it was lifted before its `starts`.
    pub(super) fn never_began(&self) -> bool {
        self.started.from == TimeSource::Starts
            && self.ended.as_ref().is_some_and(|end| end.time <= self.started.time)
    }

    /// A freeze that starts before this time continues its run. An end that no journal has counts no later than
    /// the data that last showed the freeze can be trusted.
    pub(super) fn renewable_until(&self, policy: &Policy) -> Timestamp {
        let end = match &self.ended {
            Some(end) if end.is_exact() => end.time,
            Some(end) => end.time.min(time::after(self.last_seen, policy.max_data_age)),
            None => Timestamp::MAX,
        };
        time::after(end, policy.renewal_gap.max(SignedDuration::from_secs(1)))
    }

    /// Whether the later one takes over from this one. Two that stand side by side for long are two freezes.
    pub(super) fn leads_to(&self, later: &Self, policy: &Policy) -> bool {
        let (Some(end), start) = (&self.ended, later.started.time) else { return false };
        let is_seen_beside_it = end.after.unwrap_or(end.time) > start;
        let overlaps_long = is_seen_beside_it && start.duration_until(end.time) >= policy.renewal_gap;
        let outlasts_it = later.ended.as_ref().is_none_or(|its_end| its_end.time > end.time);
        start < self.renewable_until(policy) && !overlaps_long && outlasts_it
    }
}

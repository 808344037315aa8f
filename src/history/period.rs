//! One freeze under one ticket, from its start to its end. These fields are public: add, and never rename.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::pairing::Identity;
use crate::freeze::judge::exemption::{AgeFrom, Exemption, State};
use crate::freeze::judge::ticket;
use crate::freeze::recognise::layout;
use crate::freeze::recognise::record::Source;
use crate::freeze::write::journal_entry::Entry;
use crate::parse::{date, time};
use crate::policy::field::Field;
use crate::policy::settings::Policy;

/// What shows when a period started or ended.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TimeSource {
    Journal,
    Starts,
    Since,
    /// These two show only that it had happened by then.
    Mtime,
    Survey,
}

#[derive(Clone, Copy)]
pub struct Bound {
    pub time: Timestamp,
    pub from: TimeSource,
    /// Where `time` is only the latest that it can be: the earliest, if that is known.
    pub after: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Lifted,
    Renewed,
    Active,
    Scheduled,
    Stale,
    Expired,
    /// It has not been seen to end, and is no longer seen.
    Unknown,
}

#[derive(Clone, Serialize)]
pub struct Period {
    pub host: String,
    pub key: String,
    pub ticket: Option<String>,
    pub owner: Option<String>,
    pub reason: Option<String>,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    /// The last that it had. As written, if it cannot be read.
    pub expires: Option<String>,
    pub days: i64,
    /// The ticket before it.
    pub renews: Option<String>,
    pub state: Outcome,
    /// From its expiry to its end, or to the end of the history.
    pub days_late: Option<i64>,
    /// The same, where the end is not exact: the least that it can be.
    pub days_late_at_least: Option<i64>,
    pub extensions: usize,
    /// For how long it is known to have stood expired before it was extended.
    pub days_lapsed: i64,
    pub started_from: TimeSource,
    pub started_after: Option<Timestamp>,
    pub started_by: Option<String>,
    pub ended_from: Option<TimeSource>,
    pub ended_after: Option<Timestamp>,
    pub ended_by: Option<String>,
    /// The last time at which a survey or the journal shows it standing.
    pub last_seen: Timestamp,
    pub source: Source,
    pub approver: Option<String>,
    pub ticket_state: Option<&'static str>,
    #[serde(skip)]
    pub(super) path: String,
    #[serde(skip)]
    pub(super) expiry: Option<Timestamp>,
    /// Whether a survey has seen it after its start.
    #[serde(skip)]
    pub(super) was_in_force: bool,
}

impl Bound {
    pub fn exact(time: Timestamp, from: TimeSource) -> Self {
        Self { time, from, after: None }
    }

    /// The start of a freeze that is first seen at `seen`, and was not there at `after`.
    pub fn start_of(
        exemption: &Exemption,
        written: Option<Timestamp>,
        after: Option<Timestamp>,
        seen: Timestamp,
        policy: &Policy,
    ) -> Self {
        let Some(after) = after else {
            return match exemption.start {
                Some((time, from)) => Self::exact(time, from.into()),
                None => Self::exact(seen, TimeSource::Survey),
            };
        };
        // A renewal keeps the `since` of the freeze before it, which is no start of this one.
        let since = exemption.text(Field::Since).and_then(|since| date::parse(since, policy.date_order).ok());
        if let Some(since) = since.filter(|since| since.end() > after && since.start() <= seen) {
            return Self::exact(since.start().max(after), TimeSource::Since);
        }
        match written.filter(|written| (after..=seen).contains(written)) {
            Some(time) => Self { time, from: TimeSource::Mtime, after: Some(after) },
            None => Self { time: seen, from: TimeSource::Survey, after: Some(after) },
        }
    }
}

impl From<AgeFrom> for TimeSource {
    fn from(from: AgeFrom) -> Self {
        match from {
            AgeFrom::Starts => Self::Starts,
            AgeFrom::Since | AgeFrom::InForceSince => Self::Since,
            AgeFrom::Mtime => Self::Mtime,
            AgeFrom::Survey => Self::Survey,
        }
    }
}

impl TimeSource {
    pub fn is_exact(self) -> bool {
        !matches!(self, Self::Mtime | Self::Survey)
    }
}

impl Outcome {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl From<State> for Outcome {
    fn from(state: State) -> Self {
        match state {
            State::Expired => Self::Expired,
            State::Stale => Self::Stale,
            State::Active => Self::Active,
            State::Scheduled => Self::Scheduled,
        }
    }
}

impl Period {
    /// In the place where `freeze` writes, until a survey shows otherwise.
    pub(super) fn new(host: &str, directory: &str, ticket: Option<&str>, start: Bound) -> Self {
        Self {
            host: host.into(),
            key: layout::FIRST_FLAG.into(),
            ticket: ticket.map(String::from),
            owner: None,
            reason: None,
            started: start.time,
            ended: None,
            expires: None,
            days: 0,
            renews: None,
            state: Outcome::Active,
            days_late: None,
            days_late_at_least: None,
            extensions: 0,
            days_lapsed: 0,
            started_from: start.from,
            started_after: start.after,
            started_by: None,
            ended_from: None,
            ended_after: None,
            ended_by: None,
            last_seen: start.time,
            source: Source::Host(0),
            approver: None,
            ticket_state: None,
            path: format!("{}/{}", directory.trim_end_matches('/'), layout::NAME),
            expiry: None,
            was_in_force: false,
        }
    }

    pub(super) fn identity(&self) -> Identity<'_> {
        Identity { key: &self.key, path: &self.path, ticket: self.ticket.as_deref() }
    }

    pub(super) fn has_ticket(&self, ticket: Option<&str>) -> bool {
        self.ticket.as_deref().map(ticket::normalise) == ticket.map(ticket::normalise)
    }

    /// Takes on the terms that a survey shows.
    pub(super) fn see(&mut self, exemption: &Exemption, seen: Timestamp) {
        let text = |field| exemption.text(field).map(String::from);
        (self.key, self.path) = (exemption.key().into(), exemption.path.clone());
        (self.ticket, self.owner) = (text(Field::Ticket), text(Field::Owner));
        (self.reason, self.approver) = (text(Field::Reason), text(Field::Approver));
        (self.source, self.state) = (exemption.record.source, exemption.state.into());
        self.set_expiry(exemption.expires(), text(Field::Expires));
        self.set_starts(exemption.terms.starts);
        self.last_seen = seen;
        self.was_in_force = self.started <= seen;
    }

    /// Whether a `starts` has been put on it that ends the time for which it has been in force.
    pub(super) fn is_put_off_by(&self, starts: Option<date::Moment>) -> bool {
        self.was_in_force && starts.is_some_and(|starts| starts.start() > self.last_seen)
    }

    /// Whether this renewal has started by now, and the older freeze was last seen while it waited to.
    pub(super) fn takes_over_from(&self, older: &Self, now: Timestamp) -> bool {
        self.renews.is_some()
            && older.has_ticket(self.renews.as_deref())
            && self.started_from == TimeSource::Starts
            && (older.last_seen..=now).contains(&self.started)
    }

    /// Whether it was lifted before its `starts`.
    pub(super) fn never_began(&self) -> bool {
        self.started_from == TimeSource::Starts && self.ended.is_some_and(|ended| ended <= self.started)
    }

    fn set_starts(&mut self, starts: Option<date::Moment>) {
        let Some(starts) = starts.filter(|_| !self.was_in_force) else { return };
        if starts.start() > self.started || self.started_from == TimeSource::Starts {
            (self.started, self.started_from, self.started_after) =
                (starts.start(), TimeSource::Starts, None);
        }
    }

    /// Takes on the terms that the journal gives.
    pub(super) fn note(&mut self, entry: &Entry, policy: &Policy) {
        (self.owner, self.reason) = (entry.owner.clone(), entry.reason.clone());
        self.last_seen = self.last_seen.max(entry.time);
        self.state = Outcome::Active;
        let expires = entry.expires.as_deref().and_then(|text| date::parse(text, policy.date_order).ok());
        self.set_expiry(expires, entry.expires.clone());
        self.set_starts(entry.starts.as_deref().and_then(|text| date::parse(text, policy.date_order).ok()));
    }

    fn set_expiry(&mut self, expires: Option<date::Moment>, as_written: Option<String>) {
        let expiry = expires.map(date::Moment::end);
        if let Some((old, _)) = self.expiry.zip(expiry).filter(|(old, new)| new > old) {
            self.extensions += 1;
            self.days_lapsed += time::days_between(old, self.last_seen).max(0);
        }
        self.expiry = expiry;
        self.expires = expires.map(|expires| expires.to_string()).or(as_written);
    }

    /// Whatever a host's clock says, a period cannot end before it was last seen.
    pub(super) fn end(&mut self, at: Timestamp, from: TimeSource) {
        let ended = at.max(self.last_seen);
        (self.ended, self.ended_from, self.state) = (Some(ended), Some(from), Outcome::Lifted);
        self.ended_after = (!from.is_exact()).then_some(self.last_seen);
        self.started = self.started.min(ended);
    }

    /// Whether the other starts close enough to this one's end to continue it. An end that nothing
    /// witnessed counts no later than the data that last showed the freeze can be trusted.
    pub(super) fn reaches(&self, start: Timestamp, policy: &Policy) -> bool {
        let trusted_until = time::after(self.last_seen, policy.max_data_age);
        let end = match (self.ended, self.ended_after) {
            (Some(ended), None) => ended,
            (Some(ended), Some(_)) => ended.min(trusted_until),
            (None, _) => return true,
        };
        end.duration_until(start) < policy.renewal_gap.max(SignedDuration::from_secs(1))
    }

    /// Whether the later one takes over from this one. Two that stand side by side for long are two freezes.
    pub(super) fn leads_to(&self, later: &Self, policy: &Policy) -> bool {
        let Some(ended) = self.ended else { return false };
        let is_seen_beside_it = self.ended_after.unwrap_or(ended) > later.started;
        let overlaps_long = is_seen_beside_it && later.started.duration_until(ended) >= policy.renewal_gap;
        self.reaches(later.started, policy)
            && !overlaps_long
            && later.ended.is_none_or(|its_end| its_end > ended)
    }

    /// Counts its days, as of the end of the history.
    pub(super) fn settle(&mut self, until: Timestamp) {
        let end = self.ended.unwrap_or(until);
        self.days = (self.started.duration_until(end).as_secs() / time::DAY).max(0);
        self.days_late = self.expiry.and_then(|expiry| days_late(expiry, end));
        let is_uncertain = self.ended_after.is_some() || self.state == Outcome::Unknown;
        let surely_until = if is_uncertain { self.last_seen } else { end };
        self.days_late_at_least =
            self.days_late.and(self.expiry).map(|expiry| days_late(expiry, surely_until).unwrap_or(0));
        if self.days_late.is_some()
            && matches!(self.state, Outcome::Active | Outcome::Scheduled | Outcome::Stale)
        {
            self.state = Outcome::Expired;
        }
    }

    /// False where it may have been lifted in time, between two surveys or out of their sight.
    pub fn is_surely_late(&self) -> bool {
        self.days_late_at_least.is_some_and(|days| days > 0)
    }
}

/// In calendar days, of which a part counts as one.
fn days_late(expiry: Timestamp, end: Timestamp) -> Option<i64> {
    (expiry < end).then(|| time::days_between(expiry, end).max(1))
}

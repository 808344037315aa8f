//! The packages that changed while a freeze blocked that, and no override lasted.
//!
//! A time with no zone may be any of 26 hours. It counts only if all of them are inside one freeze.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::overrides::Overrides;
use super::period::Period;
use crate::freeze::judge::exemption::{Exemption, JudgedAt};
use crate::freeze::judge::judgement::judge_calendar;
use crate::packages::state::{PackageChange, PatchState};
use crate::parse::time;
use crate::policy::action::Action;
use crate::policy::field::Field;
use crate::policy::settings::Policy;

/// A survey carries no more forward, and an audit reports no more.
const MOST_RECENT: usize = 10;
const MOST_NAMED: usize = 20;
/// Changes that are closer than this are one upgrade.
const SAME_UPGRADE: SignedDuration = SignedDuration::from_hours(1);

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Breaches {
    /// The time of the last change that has been read.
    read_until: Option<Timestamp>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    all: Vec<Breach>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Breach {
    /// As the log has it, which is in UTC only if `has_zone`.
    pub time: Timestamp,
    pub has_zone: bool,
    /// The first few, and how many there were.
    pub packages: Vec<String>,
    pub count: usize,
    /// Of the freeze.
    pub key: String,
    pub ticket: Option<String>,
    pub path: String,
    pub period_started: Timestamp,
}

/// A time in which a freeze surely stood under one set of terms.
struct BlockedInterval {
    freeze: Exemption,
    started: Timestamp,
    from: Timestamp,
    until: Timestamp,
}

impl Breaches {
    pub(super) fn is_empty(&self) -> bool {
        self.read_until.is_none()
    }

    /// `periods` are those that have stood between two observations, whose times are `between`.
    pub(super) fn see(
        &mut self,
        packages: &PatchState,
        periods: &[&Period],
        overrides: &Overrides,
        between: (Option<Timestamp>, Timestamp),
        policy: &Policy,
    ) {
        let (unread, (before, now)) = (self.unread_in(packages), between);
        let Some(last) = unread.last() else { return };
        self.read_until = Some(last.time);
        let calendar = judge_calendar(policy, &[], JudgedAt { now, tickets: None }).calendar;
        // An entry with no `starts` may be newer than the change.
        let with_start =
            calendar.iter().filter_map(|entry| Some((entry.clone(), entry.terms.starts?.start())));
        let of_the_calendar: Vec<_> = with_start
            .map(|(freeze, from)| BlockedInterval { freeze, started: from, from, until: now })
            .collect();
        for change in unread {
            let [earliest, latest] = change.possible_times();
            let latest = latest.min(now);
            let own: Vec<_> = periods
                .iter()
                .filter_map(|period| BlockedInterval::of(period, [earliest, latest], before, policy))
                .collect();
            let blocking = own
                .iter()
                .chain(&of_the_calendar)
                .find(|interval| interval.blocks_throughout(earliest, latest));
            if let Some(interval) = blocking.filter(|_| !overrides.any_between(earliest, latest)) {
                self.add(change, interval);
            }
        }
    }

    /// No change that is still to be read can be earlier, in any zone.
    pub(super) fn earliest_unread(&self) -> Option<Timestamp> {
        self.read_until.map(|time| time::after(time, SignedDuration::from_hours(-48)))
    }

    /// A caller in another zone may log an earlier time, so the order of the log counts where it can.
    fn unread_in<'a>(&self, packages: &'a PatchState) -> &'a [PackageChange] {
        let changes = &packages.changes[..];
        let last_read = changes.iter().rposition(|change| Some(change.time) == self.read_until);
        match last_read.or_else(|| changes.iter().rposition(|change| Some(change.time) < self.read_until)) {
            Some(index) if packages.changes_follow != self.read_until => &changes[index + 1..],
            _ => changes,
        }
    }

    pub(super) fn drop_read_changes(&self, packages: &mut PatchState) {
        (packages.changes, packages.changes_follow) = (self.unread_in(packages).into(), self.read_until);
    }

    fn add(&mut self, change: &PackageChange, BlockedInterval { freeze, started, .. }: &BlockedInterval) {
        let is_same = |last: &Breach| {
            last.period_started == *started && last.time.duration_until(change.time).abs() < SAME_UPGRADE
        };
        if !self.all.last().is_some_and(is_same) {
            let (key, ticket, path) =
                (freeze.key().into(), freeze.text(Field::Ticket).map(String::from), freeze.path.clone());
            let PackageChange { time, has_zone, .. } = *change;
            self.all.push(Breach {
                time,
                has_zone,
                packages: Vec::new(),
                count: 0,
                key,
                ticket,
                path,
                period_started: *started,
            });
        }
        let Some(breach) = self.all.last_mut() else { return };
        let new: Vec<String> =
            change.packages.iter().filter(|name| !breach.packages.contains(name)).cloned().collect();
        breach.count = breach.count.saturating_add(new.len());
        breach.packages.extend(new);
        breach.packages.truncate(MOST_NAMED);
    }

    pub(super) fn until(&self, time: Option<Timestamp>) -> Vec<Breach> {
        self.all.iter().filter(|breach| time.is_none_or(|time| breach.time <= time)).cloned().collect()
    }

    /// The last few until then.
    pub(super) fn recent(&self, until: Option<Timestamp>) -> Vec<Breach> {
        let mut all = self.until(until);
        all.split_off(all.len().saturating_sub(MOST_RECENT))
    }

    pub(super) fn forget_old(&mut self) {
        self.all = self.recent(None);
    }
}

impl Breach {
    /// `openssl, libssl3 and 12 more`
    pub fn packages_in_words(&self) -> String {
        let more = self.count.saturating_sub(self.packages.len());
        self.packages.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
    }
}

impl BlockedInterval {
    /// None unless the period surely stood between the two times. Of its terms until the observation `before`,
    /// only the last count, since a survey carries no others.
    fn of(
        period: &Period,
        [earliest, latest]: [Timestamp; 2],
        before: Option<Timestamp>,
        policy: &Policy,
    ) -> Option<Self> {
        let started = period.started.time;
        let until = period.ended.as_ref().map_or(period.last_seen, |end| end.after.unwrap_or(end.time));
        let terms = period.revision_at(before.map_or(earliest, |before| before.max(earliest)))?;
        if earliest < started.max(terms.from) || until < latest {
            return None;
        }
        let from = period.began_by(terms, policy);
        let [freeze, later] = [terms, period.revision_at(latest)?]
            .map(|terms| terms.judge(policy, JudgedAt { now: earliest, tickets: None }));
        (freeze.limits() == later.limits()).then_some(Self { freeze, started, from, until })
    }

    fn blocks_throughout(&self, earliest: Timestamp, latest: Timestamp) -> bool {
        let Self { freeze, from, until, .. } = self;
        let has_ended = freeze.record.ends_by_itself
            && freeze.expiry.is_some_and(|expiry| expiry.ok().is_none_or(|expiry| expiry.end() < latest));
        *from <= earliest
            && earliest <= latest
            && latest <= *until
            && !has_ended
            && Action::overlap(&freeze.terms.only, &[Action::Packages])
            && freeze.terms.is_in_force_throughout(earliest, latest)
    }
}

//! The history of a span of time: every period and override, the counts for each survey, and the gaps.

use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::breaches::Breach;
use super::clashes;
use super::figures::{Counts, HostCounts};
use super::filter::Filter;
use super::gaps::{self, Gap, GapKind};
use super::holds::JudgedHold;
use super::listed::{ListedPeriod, PeriodState};
use super::observation::Observation;
use super::overrides::OverridePeriod;
use super::period::{Bound, Period, TimeSource};
use super::standing::Calendars;
use super::timeline::Timeline;
use super::timelines::Timelines;
use crate::freeze::judge::exemption::JudgedAt;
use crate::freeze::judge::ticket::Tickets;
use crate::parse::time;
use crate::policy::field::Field;
use crate::policy::hierarchy::Policies;
use crate::policy::settings::Policy;
use crate::sources::unknown::Cause;
use crate::survey::as_of::{AsOf, Timing};
use crate::survey::reader::Survey;
use crate::survey::series::Series;

/// How far back a freeze's predecessor is looked for, so that a host with thousands takes linear time.
const MOST_SEARCHED: usize = 100;

/// What a history is made from.
pub struct HistoryRequest<'a> {
    /// The surveys from before `since` are read too, for the starts and renewals that they show.
    pub series: &'a Series,
    pub since: Option<Timestamp>,
    pub as_of: AsOf,
    pub policies: &'a Policies,
    pub tickets: Option<&'a Tickets>,
    pub filter: &'a dyn Filter,
}

#[derive(Default)]
pub struct History {
    pub since: Option<Timestamp>,
    pub until: Timestamp,
    /// By host, then oldest first.
    pub periods: Vec<ListedPeriod>,
    pub overrides: Vec<OverridePeriod>,
    pub holds: Vec<JudgedHold>,
    /// With the name of its host.
    pub breaches: Vec<(String, Breach)>,
    pub counts: Vec<Counts>,
    pub gaps: Vec<Gap>,
    /// Those that have left, and those that any of the above names.
    pub hosts: Vec<PastHost>,
    pub warnings: Vec<String>,
}

/// A host as it was last described.
pub struct PastHost {
    pub name: String,
    pub groups: Vec<String>,
    pub has_left: bool,
}

impl History {
    /// With no `since`, that is the first survey.
    pub fn start(&self) -> Timestamp {
        self.since.or(self.counts.first().map(|counts| counts.time)).unwrap_or(self.until)
    }

    fn count_of_entries(&self) -> usize {
        self.periods.len() + self.overrides.len() + self.holds.len() + self.breaches.len() + self.gaps.len()
    }

    pub fn tickets(&self) -> impl Iterator<Item = &str> {
        let of_overrides = self.overrides.iter().filter_map(|period| period.ticket.as_deref());
        self.periods
            .iter()
            .filter_map(|listed| listed.freeze.text(Field::Ticket))
            .chain(of_overrides)
            .chain(self.holds.iter().filter_map(|hold| hold.ticket.as_deref()))
    }
}

impl HistoryRequest<'_> {
    pub fn history(&self) -> Result<History> {
        let surveys = self.series.with_timing(self.as_of, Timing::InTime);
        let mut history = History { since: self.since, until: self.until(&surveys), ..History::default() };
        let mut timelines = Timelines::new(self.policies, self.as_of);
        for survey in &surveys {
            self.add_survey(survey, &mut timelines)?;
            if !self.is_before(survey.header.started) {
                history.counts.push(self.counts(survey, &timelines));
            }
        }
        let later = self.series.with_timing(self.as_of, Timing::AfterAsOf);
        timelines.add_later(&later, surveys.last().map(Arc::as_ref))?;

        history.gaps = gaps::of_the_surveys(self.series, self.since, history.until);
        history.warnings = clashes::warnings(
            timelines.by_host.values().filter_map(|timeline| timeline.notes.clash.clone()).collect(),
        );
        timelines.by_host.sort_unstable_keys();
        let mut has_hosts = false;
        for (host, timeline) in timelines.by_host {
            has_hosts |= self.add_host(&host, *timeline, &mut history);
        }
        if self.filter.narrows() && !has_hosts {
            history.gaps.push(Gap::new(GapKind::NoHost, Cause::NoneMatches));
        }
        history.gaps.retain(|gap| gap.to.is_none_or(|to| self.since.is_none_or(|since| to > since)));
        history.gaps.sort_by_key(|gap| (gap.kind, !gap.frozen));
        Ok(history)
    }

    /// Surveys keep fractions of a second, and another controller's clock may be ahead.
    fn until(&self, surveys: &[Arc<Survey>]) -> Timestamp {
        let until = self.as_of.end().min(self.as_of.now).max(self.as_of.instant());
        surveys.last().map_or(until, |newest| until.max(newest.header.started))
    }

    fn add_survey(&self, survey: &Arc<Survey>, timelines: &mut Timelines) -> Result<bool> {
        // An export knows only today's states, so no ticket is judged at an earlier time.
        let (judged_at, calendars) =
            (JudgedAt { now: survey.header.started, tickets: None }, Calendars::default());
        timelines.add(survey, &|observation, timeline, policy| {
            let mut standing = timeline.standing(observation, policy, judged_at);
            calendars.add_to(&mut standing, policy, judged_at);
            let Timeline { notes, periods, .. } = timeline;
            // A freeze that came and went since the last survey counts for `@ticket` and `@owner` too.
            let ended = periods.ended.iter().skip(notes.ended_periods);
            let thawed = ended.filter(|period| period.ended.as_ref().is_some_and(|end| end.by.is_some()));
            let lifted =
                thawed.filter(|_| self.filter.narrows()).map(|period| period.latest.judge(policy, judged_at));
            let answer = self.filter.includes(&standing.observation, &Vec::from_iter(lifted), policy);
            if self.is_before(survey.header.started) {
                notes.answers.clear();
            }
            notes.add(answer, &standing.observation, standing.hidden.len());
            notes.ended_periods = periods.ended.len();
            notes.clash = standing.clash.or(notes.clash.take());
        })
    }

    fn counts(&self, survey: &Survey, timelines: &Timelines) -> Counts {
        let mut counts = Counts::new(survey);
        for (host, timeline) in &timelines.by_host {
            let Some(last) = timeline.notes.counts else {
                continue;
            };
            let why_absent = || timeline.why_absent(survey.header.started, &self.policy_of(host, timeline));
            match timeline.presence.absence.map(|_| why_absent()) {
                None => counts.add(last),
                Some(Some(Cause::LeftOut)) if !self.series.is_from_a_folder => {}
                Some(Some(_)) => counts.add(HostCounts::unknown(timeline.periods.open.len())),
                Some(None) => {}
            }
        }
        counts
    }

    fn policy_of(&self, host: &str, timeline: &Timeline) -> Arc<Policy> {
        timeline.absent_host(host).under_policy(self.policies).1
    }

    /// Returns whether `--where` may select the host.
    fn add_host(&self, host: &str, mut timeline: Timeline, history: &mut History) -> bool {
        let (policy, until) = (self.policy_of(host, &timeline), history.until);
        let (mut notes, entries_before) = (std::mem::take(&mut timeline.notes), history.count_of_entries());
        timeline.periods.advance_to(self.as_of.instant(), &policy);
        let mut periods = self.periods_of(host, &timeline, until, &policy);
        if self.filter.narrows() {
            // A freeze may have begun, expired or gone stale since the last survey.
            let mut observation = Observation::of(timeline.absent_host(host), &policy, self.as_of);
            let standing = periods
                .iter()
                .filter(|listed| listed.period.ended.is_none() && listed.state != PeriodState::Unknown);
            observation.judgement.exemptions = standing.map(|listed| listed.freeze.clone()).collect();
            notes.answers.extend(
                self.filter
                    .includes(&observation, &[], &policy)
                    .filter(|answer| *answer || notes.answers.is_empty())
                    .map(Some),
            );
        }
        let has = |answer| notes.answers.contains(&answer);
        if has(Some(true)) || !has(Some(false)) {
            // A host's clock may be ahead, so only a `starts` puts a period beyond the end.
            periods.retain(|ListedPeriod { period: Period { started, ended, .. }, .. }| {
                let start = if started.from == TimeSource::Starts { started.time } else { until };
                self.covers(start, ended.as_ref().map(|end| end.time), until)
            });
            history.periods.extend(periods);
            self.add_packages(host, &timeline, &policy, history);
            let overrides = timeline.overrides.until(until, self.tickets);
            history
                .overrides
                .extend(overrides.filter(|period| self.covers(period.started, period.ended, until)));
        } else if !has(None) {
            return false;
        }
        let has_left = timeline.presence.has_left();
        let gaps = timeline.presence.gaps.into_iter().chain(timeline.gaps).chain(notes.gaps);
        history.gaps.extend(gaps.map(|gap| Gap { host: Some(host.into()), ..gap }));
        if has_left || history.count_of_entries() > entries_before {
            history.hosts.push(PastHost { name: host.into(), groups: timeline.groups, has_left });
        }
        true
    }

    fn add_packages(&self, host: &str, timeline: &Timeline, policy: &Policy, history: &mut History) {
        let judged_at = JudgedAt { now: self.as_of.instant(), tickets: self.tickets };
        let holds = timeline.holds.all().filter(|hold| self.covers(hold.since, hold.ended, history.until));
        history.holds.extend(holds.map(|hold| hold.judge(host, None, policy, judged_at)));
        let breaches = timeline.breaches.until(timeline.periods.asked_time()).into_iter();
        history.breaches.extend(
            breaches.filter(|breach| !self.is_before(breach.time)).map(|breach| (host.into(), breach)),
        );
    }

    /// Oldest first, each as it was at `until`, and with the ticket that it renews.
    fn periods_of(
        &self,
        host: &str,
        timeline: &Timeline,
        until: Timestamp,
        policy: &Policy,
    ) -> Vec<ListedPeriod> {
        let judged_at = JudgedAt { now: self.as_of.instant(), tickets: self.tickets };
        let trusted_until = time::after(timeline.presence.started, policy.max_data_age);
        let is_outdated =
            timeline.presence.readable_at.is_some() && judged_at.now.min(self.as_of.now) > trusted_until;
        let (mut periods, breaches) = (Vec::new(), timeline.breaches.until(timeline.periods.asked_time()));
        for (period, terms, stood) in timeline
            .periods
            .until_asked(judged_at.now)
            .filter(|(period, _, stood)| *stood || !period.never_began())
        {
            let freeze = period.describe(terms.judge(policy, judged_at), terms, policy);
            let state = match stood {
                true if period.is_hidden || is_outdated => PeriodState::Unknown,
                true => PeriodState::Open(freeze.state),
                false if period.is_renewed => PeriodState::Renewed,
                false => PeriodState::Lifted,
            };
            let mut period = period.clone();
            let later_end = period.ended.take_if(|_| stood);
            let has_exact_end =
                period.ended.iter().chain(&later_end).all(Bound::is_exact) && state != PeriodState::Unknown;
            let is_its = |breach: &&Breach| {
                breach.period_started == period.started.time && breach.ticket.as_deref() == period.ticket()
            };
            let changed_packages = breaches.iter().filter(is_its).map(Breach::packages_in_words).collect();
            periods.push(ListedPeriod {
                changed_packages,
                host: host.into(),
                period,
                terms: terms.clone(),
                freeze,
                state,
                until,
                has_exact_end,
            });
        }
        periods.sort_by_key(|listed| listed.period.started.time);
        link_renewals(&mut periods, policy);
        periods
    }

    fn is_before(&self, time: Timestamp) -> bool {
        self.since.is_some_and(|since| time < since)
    }

    fn covers(&self, started: Timestamp, ended: Option<Timestamp>, until: Timestamp) -> bool {
        started <= until && !ended.is_some_and(|ended| self.is_before(ended))
    }
}

/// For the renewals that no journal names. `periods` are oldest first.
fn link_renewals(periods: &mut [ListedPeriod], policy: &Policy) {
    for index in 0..periods.len() {
        let (earlier, later) = periods.split_at_mut(index);
        let renewal = &mut later[0].period;
        let leads_to_it = |before: &&mut ListedPeriod| {
            before.state == PeriodState::Lifted && before.period.leads_to(renewal, policy)
        };
        if let Some(before) = earlier
            .iter_mut()
            .rev()
            .take(MOST_SEARCHED)
            .find(leads_to_it)
            .filter(|_| renewal.renews.is_none())
        {
            before.state = PeriodState::Renewed;
            renewal.renews = before.period.ticket().map(String::from);
        }
    }
}

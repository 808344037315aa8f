//! How each host of a fleet stands at the time that is asked about, whatever the fleet's sources are.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::Result;
use jiff::Timestamp;

use super::clashes;
use super::observation::Observation;
use super::timeline::{Standing, Timeline};
use super::timelines::{Timelines, fingerprint};
use crate::freeze::judge::exemption::JudgedAt;
use crate::freeze::judge::judgement::{Judgement, judge_calendar};
use crate::freeze::judge::ticket::Tickets;
use crate::parse::time;
use crate::policy::hierarchy::Policies;
use crate::policy::settings::Policy;
use crate::sources::fleet::Fleet;
use crate::sources::host::Host;
use crate::sources::unknown::{Cause, Unknown};
use crate::survey::as_of::{AsOf, Timing};
use crate::survey::chain::breaks_before;
use crate::survey::reader::Survey;
use crate::survey::series::last_that_carries_the_past;

#[derive(Clone, Copy)]
pub struct Standings<'a> {
    pub fleet: &'a Fleet,
    pub policies: &'a Policies,
    pub tickets: Option<&'a Tickets>,
    /// Whether each host is judged as of when it was looked at, instead of the fleet's time.
    pub at_own_time: bool,
}

/// What concerns the sources, and no one host.
#[derive(Default)]
pub struct Remarks {
    pub unknown: Vec<Unknown>,
    pub warnings: Vec<String>,
}

/// The calendar is judged once for all the hosts that share a policy and a time.
#[derive(Default)]
pub(super) struct Calendars(Mutex<HashMap<(usize, Timestamp), Judgement>>);

impl Calendars {
    pub fn add_to(&self, standing: &mut Standing, policy: &Policy, judged_at: JudgedAt) {
        if policy.calendar.is_empty() {
            return;
        }
        let mut judged = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (std::ptr::from_ref(policy).addr(), judged_at.now);
        standing
            .look
            .judgement
            .add_calendar(judged.entry(key).or_insert_with(|| judge_calendar(policy, judged_at)));
    }
}

/// How a host stands that has no past but its journal.
pub fn alone(host: Host, policy: &Policy, now: Timestamp) -> Standing {
    let (look, judged_at) =
        (Observation::of(host, policy, AsOf { now, given: None }), JudgedAt { now, tickets: None });
    let mut timeline = Timeline::default();
    timeline.see(&look, policy);
    let mut standing = timeline.standing(look, policy, judged_at);
    Calendars::default().add_to(&mut standing, policy, judged_at);
    standing
}

impl<'a> Standings<'a> {
    pub fn judged_at(&self) -> JudgedAt<'a> {
        JudgedAt { now: self.fleet.as_of.instant(), tickets: self.tickets }
    }

    /// Calls `judge` with each host and its policy, in parallel, and `take` with the results, in order.
    pub fn each<T: Send>(
        &self,
        judge: impl Fn(Standing, &Policy) -> T + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<Remarks> {
        let (folded, calendars, mut known) = (OnceLock::new(), Calendars::default(), Vec::new());
        if !self.is_all_carried() {
            let (timelines, joined) = self.fold()?;
            known = joined;
            known.extend(timelines.by_host.iter().map(|(name, timeline)| timeline.absent_host(name)));
            folded.get_or_init(|| timelines);
        }
        let judge_host = |host: Host, policy: &Policy| {
            // What a lost line carried is still in the surveys before it.
            if host.surveyed.as_ref().is_some_and(|surveyed| surveyed.is_lost) {
                folded.get_or_init(|| {
                    self.fold()
                        .map_or_else(|_| Timelines::new(self.policies, self.fleet.as_of), |(all, _)| all)
                });
            }
            let standing = self.standing(host, folded.get(), &calendars, policy)?;
            let clash = standing.clash.clone();
            Some((judge(standing, policy), clash))
        };
        let mut clashes = Vec::new();
        self.fleet.each(self.policies, known, judge_host, |judged| {
            let Some((judged, clash)) = judged else { return Ok(()) };
            clashes.extend(clash);
            take(judged)
        })?;
        Ok(Remarks { unknown: self.doubts_of_the_surveys(), warnings: clashes::warnings(clashes) })
    }

    /// Whether each host's own record holds all that is needed of its past, so that no other survey is read.
    fn is_all_carried(&self) -> bool {
        let (surveys, as_of) = (&self.fleet.series.surveys, self.fleet.as_of);
        let Some(last) = surveys.last() else { return true };
        let carries = || {
            last_that_carries_the_past(surveys, fingerprint(self.policies).as_deref()) == surveys.len() - 1
        };
        self.fleet.only_survey().is_some_and(|only| Arc::ptr_eq(only, last))
            && as_of.timing(last.header.started) != Timing::AfterAsOf
            && (surveys.len() == 1
                || as_of.given.is_none_or(|_| last.header.started <= as_of.instant()) && carries())
    }

    /// With the hosts that only a later survey has.
    fn fold(&self) -> Result<(Timelines<'a>, Vec<Host>)> {
        let Fleet { series, as_of, inventory, .. } = self.fleet;
        let [earlier, later] =
            [Timing::InTime, Timing::AfterAsOf].map(|timing| series.with_timing(*as_of, timing));
        let current = self.fleet.current_surveys();
        let is_current = |survey: &Arc<Survey>| current.iter().any(|current| Arc::ptr_eq(current, survey));
        let first_current = earlier.iter().position(is_current).unwrap_or(0);
        // Something may have ended between the start of a day that is asked about, and that day's survey.
        let by_the_instant = earlier
            .partition_point(|survey| as_of.given.is_none() || survey.header.started <= as_of.instant());

        let mut timelines = Timelines::new(self.policies, *as_of);
        timelines.add_from_carrier(
            &earlier,
            first_current.min(by_the_instant.saturating_sub(1)),
            |timelines, place| {
                if place >= first_current {
                    timelines.inventory = inventory.as_ref();
                    timelines.counted_since = Some(earlier[first_current].header.started);
                }
            },
        )?;
        timelines.inventory = inventory.as_ref();
        let joined = timelines.add_later(&later, earlier.last().map(Arc::as_ref))?;
        Ok((timelines, joined))
    }

    /// None for a host that is not of the fleet.
    fn standing(
        &self,
        mut host: Host,
        folded: Option<&Timelines>,
        calendars: &Calendars,
        policy: &Policy,
    ) -> Option<Standing> {
        let as_of = self.fleet.as_of;
        let timing = host.surveyed.as_ref().map(|surveyed| as_of.timing(surveyed.survey.header.started));
        let is_folded_in = timing.map_or(host.is_left_out(), |timing| timing != Timing::InTheFuture);
        let folded = folded.and_then(|timelines| timelines.by_host.get(&host.name));
        let folded = folded.filter(|timeline| is_folded_in || timeline.periods.asked_time().is_none());
        let mut timeline = folded.cloned().unwrap_or_else(|| Timeline::carried_by(&host));

        let is_left_out = host.is_left_out();
        if is_left_out {
            if let Some(surveyed) = host.surveyed.as_ref().filter(|_| folded.is_none()) {
                timeline.recall(&host, &surveyed.survey.header);
                timeline.miss(&surveyed.survey.header, !surveyed.survey.header.limited);
            }
            host.snapshot = Err(self.why_absent(&host.name, &timeline, policy)?);
        }
        let look = Observation::of(host, policy, as_of);
        if !is_left_out && (folded.is_none() || !is_folded_in) {
            timeline.see(&look, policy);
        }

        let now = if self.at_own_time { look.time } else { as_of.instant() };
        let judged_at = JudgedAt { now, tickets: self.tickets };
        timeline.periods.advance_to(now, policy);
        let mut standing = timeline.standing(look, policy, judged_at);
        calendars.add_to(&mut standing, policy, judged_at);
        Some(standing)
    }

    fn why_absent(&self, host: &str, timeline: &Timeline, policy: &Policy) -> Option<Cause> {
        let is_listed = self.fleet.inventory.as_ref().is_some_and(|inventory| inventory.has(host));
        match timeline.why_absent(self.fleet.as_of.instant(), policy) {
            Some(Cause::LeftOut) if self.fleet.series.is_from_a_folder => Some(Cause::LeftOut),
            _ if is_listed => Some(Cause::OnlyInInventory),
            Some(Cause::LeftOut) => None,
            cause => cause,
        }
    }

    /// A break in the chain counts for as long as the data from before it would.
    fn doubts_of_the_surveys(&self) -> Vec<Unknown> {
        let (surveys, as_of, current) =
            (&self.fleet.series.surveys, self.fleet.as_of, self.fleet.current_surveys());
        let too_late =
            current.iter().filter(|survey| as_of.timing(survey.header.started) == Timing::AfterAsOf);
        let mut causes: Vec<Cause> =
            too_late.map(|survey| Cause::NoSurveyThatOld(survey.path.clone())).collect();
        let Some(newest) = current.first().map(|survey| survey.header.started) else { return Vec::new() };
        for place in 1..surveys.len() {
            let (before, started) = (&surveys[place - 1], surveys[place].header.started);
            let is_recent = time::after(started, self.policies.global.max_data_age) >= newest;
            if is_recent && (started <= newest || before.sha256_if_read().is_some()) {
                causes.extend(breaks_before(surveys, place).iter().map(|problem| problem.to_string().into()));
            }
        }
        causes.into_iter().map(|cause| Unknown::new("", cause)).collect()
    }
}

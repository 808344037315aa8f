//! How each host of a fleet stands at the time that is asked about, whatever the fleet's sources are.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use jiff::Timestamp;

use super::observation::Observation;
use super::timeline::{Standing, Timeline};
use super::timelines::{Timelines, fingerprint};
use super::{clashes, gaps};
use crate::freeze::judge::exemption::JudgedAt;
use crate::freeze::judge::judgement::{Judgement, judge_calendar};
use crate::freeze::judge::ticket::Tickets;
use crate::parse::date::Moment;
use crate::parse::time;
use crate::policy::action::Action;
use crate::policy::hierarchy::Policies;
use crate::policy::settings::Policy;
use crate::sources::fleet::Fleet;
use crate::sources::host::{Host, Surveyed};
use crate::sources::unknown::{Cause, Unknown};
use crate::survey::as_of::{AsOf, Timing};
use crate::survey::chain::breaks_since;
use crate::survey::series::last_that_carries_the_past;

#[derive(Clone, Copy)]
pub struct Standings<'a> {
    pub fleet: &'a Fleet,
    pub policies: &'a Policies,
    pub tickets: Option<&'a Tickets>,
    /// Whether each host is judged as of when it was looked at, instead of the fleet's time.
    pub at_own_time: bool,
    /// With any, only what blocks one of them counts.
    pub actions: &'a [Action],
}

/// What concerns the sources, and no one host.
#[derive(Default)]
pub struct SourceProblems {
    pub unknown: Vec<Unknown>,
    pub warnings: Vec<String>,
}

/// The calendar is judged once for all the hosts that share a policy and a time.
#[derive(Default)]
pub(super) struct Calendars<'a> {
    actions: &'a [Action],
    judged: Mutex<HashMap<(usize, Timestamp), Judgement>>,
}

impl Calendars<'_> {
    pub fn add_to(&self, standing: &mut Standing, policy: &Policy, judged_at: JudgedAt) {
        if policy.calendar.is_empty() {
            return;
        }
        let mut judged = self.judged.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (std::ptr::from_ref(policy).addr(), judged_at.now);
        standing.observation.judgement.add_calendar(
            judged.entry(key).or_insert_with(|| judge_calendar(policy, self.actions, judged_at)),
        );
    }
}

/// How a host stands that has no past but its journal.
pub fn without_surveys(host: Host, policy: &Policy, now: Timestamp) -> Standing {
    let (observation, judged_at) =
        (Observation::of(host, policy, AsOf { now, given: None }), JudgedAt { now, tickets: None });
    let mut timeline = Timeline::default();
    timeline.see(&observation, policy);
    let mut standing = timeline.standing(observation, policy, judged_at);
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
    ) -> Result<SourceProblems> {
        let (folded, known) = if self.is_all_carried() {
            (None, Vec::new())
        } else {
            self.fold().map(|(all, known)| (Some(all), known))?
        };
        let calendars = Calendars { actions: self.actions, ..Calendars::default() };
        let judge_host = |host: Host, folded: Option<&Timelines>, policy: &Policy| {
            let standing = self.standing(host, folded, &calendars, policy)?;
            Ok(standing.map(|standing| (standing.clash.clone(), judge(standing, policy))))
        };
        let (mut clashes, mut for_damaged_lines) = (Vec::new(), None);
        self.fleet.each(
            self.policies,
            known,
            |host, policy| judge_host(host, folded.as_ref(), policy),
            |judged: Result<_, Box<Host>>| {
                let judged = match judged {
                    Ok(judged) => judged,
                    // What a damaged line carried is still in the surveys before it.
                    Err(host) => {
                        if for_damaged_lines.is_none() {
                            for_damaged_lines = Some(self.fold()?.0);
                        }
                        let (host, policy) = host.under_policy(self.policies);
                        judge_host(host, for_damaged_lines.as_ref(), &policy).unwrap_or_default()
                    }
                };
                let Some((clash, judged)) = judged else { return Ok(()) };
                clashes.extend(clash);
                take(judged)
            },
        )?;
        Ok(SourceProblems {
            unknown: self.doubts_of_the_surveys(),
            warnings: [self.long_wait(), clashes::warnings(clashes)].concat(),
        })
    }

    /// If the time that is asked about lies between two surveys that are far apart.
    fn long_wait(&self) -> Vec<String> {
        let asked = self.fleet.as_of.end();
        let around = gaps::without_surveys(&self.fleet.series, None, asked)
            .into_iter()
            .filter(|gap| gap.to > Some(asked));
        around
            .map(|gap| {
                format!(
                    "around that time there is {}, so a freeze that an edit made may be missing",
                    gap.cause
                )
            })
            .collect()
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

    /// With the hosts that the current surveys may have no record of.
    fn fold(&self) -> Result<(Timelines<'a>, Vec<Host>)> {
        let Fleet { series, as_of, inventory, .. } = self.fleet;
        let [earlier, later] =
            [Timing::InTime, Timing::AfterAsOf].map(|timing| series.with_timing(*as_of, timing));
        let mut timelines = Timelines::new(self.policies, *as_of);
        timelines.current = self.fleet.current_surveys().iter().map(|survey| survey.header.started).collect();
        timelines.inventory = inventory.as_ref();

        // Something may have ended between the start of a day that is asked about, and that day's survey.
        let latest_start = timelines.current.iter().copied().chain(as_of.given.map(Moment::start)).min();
        let early_enough = earlier.partition_point(|survey| Some(survey.header.started) <= latest_start);
        timelines.add_from_last_cache(&earlier, early_enough.max(1))?;
        let mut known = timelines.add_later(&later, earlier.last().map(Arc::as_ref))?;
        known.extend(timelines.by_host.iter().map(|(name, timeline)| timeline.absent_host(name)));
        Ok((timelines, known))
    }

    /// None for a host that is not of the fleet. The host comes back as the error if nothing is folded, and what
    /// its record carries is damaged.
    fn standing(
        &self,
        mut host: Host,
        folded: Option<&Timelines>,
        calendars: &Calendars,
        policy: &Policy,
    ) -> Result<Option<Standing>, Box<Host>> {
        let (as_of, is_left_out) = (self.fleet.as_of, host.is_left_out());
        let timing = host.surveyed.as_ref().map(|surveyed| as_of.timing(surveyed.survey.header.started));
        let is_of_a_folded_survey = timing.map_or(is_left_out, |timing| timing != Timing::InTheFuture);
        let past = folded.and_then(|timelines| timelines.by_host.get(&host.name)).map(Box::as_ref);
        let past = past.filter(|timeline| is_of_a_folded_survey || timeline.periods.asked_time().is_none());
        let has_its_record = past.is_some() && is_of_a_folded_survey;
        let Some(mut timeline) =
            past.cloned().or_else(|| Timeline::carried_by(&host)).or(folded.map(|_| Timeline::default()))
        else {
            return Err(host.into());
        };

        if is_left_out {
            if let Some(Surveyed { survey, .. }) = host.surveyed.as_ref().filter(|_| !has_its_record) {
                timeline.note_left_out(&host, &survey.header);
                timeline.note_survey(&survey.header, !survey.header.limited);
            }
            let Some(cause) = self.why_absent(&host.name, &timeline, policy) else { return Ok(None) };
            host.snapshot = Err(cause);
        }
        let mut observation = Observation::of(host, policy, as_of);
        if !is_left_out && !has_its_record {
            // It is the host's newest record, even if another machine's clock is ahead.
            observation.time = observation.time.max(timeline.observed.unwrap_or(observation.time));
            timeline.see(&observation, policy);
        }

        let now = if self.at_own_time { observation.time } else { as_of.instant() };
        let judged_at = JudgedAt { now, tickets: self.tickets };
        timeline.periods.advance_to(now, policy);
        let mut standing = timeline.standing(observation, policy, judged_at);
        standing.narrow_to(self.actions);
        calendars.add_to(&mut standing, policy, judged_at);
        Ok(Some(standing))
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
        for index in 1..surveys.len() {
            let (before, started) = (&surveys[index - 1], surveys[index].header.started);
            let is_recent = time::after(started, self.policies.global.max_data_age) >= newest;
            if is_recent && (started <= newest || before.sha256_if_read().is_some()) {
                causes.extend(
                    breaks_since(surveys, index, None).iter().map(|problem| problem.to_string().into()),
                );
            }
        }
        causes.into_iter().map(|cause| Unknown::new("", cause)).collect()
    }
}

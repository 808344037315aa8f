//! One host's periods: their ages, their runs, and which of them stood at the time that is asked about.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::declaration::Declaration;
use super::observation::Observation;
use super::pairing::Pairing;
use super::period::{Bound, Period, Revision, TimeSource};
use super::run::FreezeRun;
use crate::freeze::judge::exemption::{AgeFrom, JudgedAt};
use crate::freeze::judge::handover::TakenOver;
use crate::freeze::recognise::record::Source;
use crate::policy::field::Field;
use crate::policy::settings::Policy;

/// What is serialised is all that the next observation needs.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Periods {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub open: Vec<Period>,
    /// The run that ended last, with the time until which a new freeze would continue it.
    #[serde(skip_serializing_if = "Option::is_none")]
    last_run: Option<Box<(Timestamp, FreezeRun)>>,
    /// When the host's files were last listed, and when its inventory was last recorded.
    pub listed_at: Option<Timestamp>,
    inventory_at: Option<Timestamp>,
    /// Each file that could not be read then, with the last time that it could.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    broken: BTreeMap<String, Option<Timestamp>>,
    /// Since when each key has been true, as a survey of format 1 or 2 says.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub true_since: BTreeMap<String, Timestamp>,
    #[serde(skip)]
    pub ended: Vec<Period>,
    #[serde(skip)]
    asked: Option<Asked>,
}

/// The time that is asked about, once observations from after it are being added.
#[derive(Clone, Copy)]
struct Asked {
    time: Timestamp,
    /// How many periods had ended by then.
    ended: usize,
    /// A file or an inventory that was last read before this time was out of sight at the time that is asked about.
    in_sight_from: Option<Timestamp>,
}

impl Periods {
    /// For each freeze of the observation, when its age counts from. An age follows its ticket, and passes to a new
    /// ticket in the same place.
    pub fn ages_in(&self, observation: &Observation) -> impl Iterator<Item = Option<(Timestamp, AgeFrom)>> {
        let freezes = &observation.judgement.exemptions;
        freezes.iter().zip(self.pair_with(observation).earlier).map(move |(freeze, index)| {
            let prefix = if freeze.record.source == Source::Inventory { "@inventory." } else { "" };
            let carried = self.true_since.get(&format!("{prefix}{}", freeze.key())).copied();
            let earlier = index.and_then(|index| self.open[index].latest.age_from).map(|(time, _)| time);
            let this_survey =
                (observation.host.surveyed.is_some() && !freeze.is_unsurveyed).then_some(observation.time);
            let surveyed =
                [carried, earlier, this_survey].into_iter().flatten().map(|time| (time, AgeFrom::Survey));
            surveyed.chain(freeze.start).min()
        })
    }

    pub fn pair_with(&self, observation: &Observation) -> Pairing {
        Pairing::of(
            self.open.iter().map(|open| open.latest.declaration.identity()),
            &observation.judgement.exemptions,
        )
    }

    /// Gives each period that has started the run that it continues, or a new one.
    pub fn link_runs(&mut self, first_ended: usize, now: Timestamp, policy: &Policy) {
        let has_started = |period: &&mut Period| period.started.time <= now && !period.never_began();
        let mut periods: Vec<_> =
            self.ended[first_ended..].iter_mut().chain(&mut self.open).filter(has_started).collect();
        periods.sort_by_key(|period| period.started.time);
        let mut longest = self.last_run.as_deref().cloned();
        for period in periods {
            let (start, until) = (period.started.time, period.renewable_until(policy));
            let before = longest.clone().filter(|(until, _)| start < *until);
            let before = before.map_or(FreezeRun::starting(start), |(_, run)| run);
            let mut run = period.run.take().unwrap_or_else(|| before.with(start, period.ticket()));
            period.run = Some(run.clone());
            run.is_exact &= period.ended.as_ref().is_none_or(Bound::is_exact);

            let is_outlasted =
                |other: Option<&(Timestamp, FreezeRun)>| other.is_none_or(|(end, _)| *end <= until);
            if period.ended.is_some() && is_outlasted(self.last_run.as_deref()) {
                self.last_run = Some(Box::new((until, run.clone())));
            }
            if is_outlasted(longest.as_ref()) {
                longest = Some((until, run));
            }
        }
    }

    pub fn note_what_was_visible(&mut self, observation: &Observation) {
        if observation.host.variables.is_some() {
            self.inventory_at = Some(observation.time);
        }
        if observation.listed().is_some() {
            let paths = observation.judgement.problems.iter().map(|problem| &problem.path);
            self.broken = paths.map(|path| (path.clone(), self.readable_at(path))).collect();
            self.listed_at = Some(observation.time);
        }
        if observation.judgement.problems.is_empty() {
            self.true_since.clear();
            self.last_run.take_if(|last| last.0 <= observation.time);
        }
    }

    fn readable_at(&self, path: &str) -> Option<Timestamp> {
        self.broken.get(path).copied().unwrap_or(self.listed_at)
    }

    /// Ends the blackouts and the freezes that a renewal has taken over from, as far as that has happened by then.
    pub fn advance_to(&mut self, now: Timestamp, policy: &Policy) {
        let (first_ended, handovers) = (self.ended.len(), self.handovers(now, policy));
        for period in std::mem::take(&mut self.open) {
            match own_end(&period, &handovers, now, policy) {
                Some(end) => self.end(period, end),
                None => self.open.push(period),
            }
        }
        self.link_runs(first_ended, now, policy);
    }

    /// A renewal may have been lifted again since the last observation.
    pub fn handovers(&self, now: Timestamp, policy: &Policy) -> TakenOver {
        let recent = self
            .ended
            .iter()
            .rev()
            .take_while(|period| period.ended.as_ref().map(|end| end.time) > self.listed_at);
        let is_renewal = |period: &&Period| {
            period.latest.declaration.text(Field::TakesOverFrom).is_some() && !period.never_began()
        };
        let judge = |period: &Period| period.latest.judge(policy, JudgedAt { now, tickets: None });
        TakenOver::by(recent.chain(&self.open).filter(is_renewal).map(judge).collect::<Vec<_>>().iter(), now)
    }

    pub fn end(&mut self, mut period: Period, end: Bound) {
        period.is_renewed |= end.from == TimeSource::Starts;
        period.end(end);
        self.ended.push(period);
    }

    /// Keeps only the periods that have ended, for a host that has left its inventory with no freeze.
    pub fn start_anew(&mut self) {
        *self = Self { ended: std::mem::take(&mut self.ended), ..Self::default() };
    }

    /// The observations that are added from now on are from after this time, and only tell what happened until it.
    pub fn ask_about(&mut self, time: Timestamp, in_sight_from: Option<Timestamp>) {
        self.asked.get_or_insert(Asked { time, ended: self.ended.len(), in_sight_from });
    }

    pub fn asked_time(&self) -> Option<Timestamp> {
        self.asked.map(|asked| asked.time)
    }

    /// When the place of a freeze was last seen.
    pub fn place_seen_at(&self, declaration: &Declaration) -> Option<Timestamp> {
        if declaration.is_in_inventory { self.inventory_at } else { self.readable_at(&declaration.path) }
    }

    /// A freeze that only a later observation shows is hidden, if its place was out of sight at the time that is asked about.
    pub fn new_period(&self, started: Bound, from: Timestamp, declaration: Declaration) -> Period {
        let is_hidden =
            self.asked.is_some_and(|asked| self.place_seen_at(&declaration) < asked.in_sight_from);
        let mut period = Period::new(started, from, declaration);
        period.is_hidden = is_hidden;
        period
    }

    /// Each period that was declared by the time that is asked about, with its terms then, and whether it stood.
    /// A freeze that ends by itself does so by `instant`, when states are judged, which may be earlier that day.
    pub fn until_asked(&self, instant: Timestamp) -> impl Iterator<Item = (&Period, &Revision, bool)> {
        let (time, ended_by_then) =
            self.asked.map_or((Timestamp::MAX, self.ended.len()), |asked| (asked.time, asked.ended));
        self.ended.iter().chain(&self.open).enumerate().filter_map(move |(index, period)| {
            let stood = period.ended.as_ref().is_none_or(|end| match end.from {
                TimeSource::Expires => end.time >= instant,
                TimeSource::Starts => end.time > instant,
                _ => index >= ended_by_then && (end.time > time || period.last_seen >= time),
            });
            Some((period, period.revision_at(time)?, stood))
        })
    }
}

/// When a period that nobody has to lift ended, if it has by now.
pub fn own_end(period: &Period, handovers: &TakenOver, now: Timestamp, policy: &Policy) -> Option<Bound> {
    let Declaration { ends_by_itself, expiry, .. } = period.latest.declaration;
    if ends_by_itself {
        return expiry.filter(|expiry| *expiry < now).map(|expiry| Bound::new(expiry, TimeSource::Expires));
    }
    if handovers.is_empty() {
        return None;
    }
    let time = handovers.time_for(&period.latest.judge(policy, JudgedAt { now, tickets: None }))?;
    Some(Bound::new(time, TimeSource::Starts))
}

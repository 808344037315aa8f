//! Folds a series of surveys into a timeline for each host.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use indexmap::IndexMap;
use jiff::Timestamp;

use super::observation::Observation;
use super::presence::Absence;
use super::timeline::Timeline;
use crate::policy::hierarchy::Policies;
use crate::policy::settings::Policy;
use crate::sources::host::Host;
use crate::sources::inventory::Inventory;
use crate::survey::as_of::AsOf;
use crate::survey::format::Record;
use crate::survey::reader::Survey;
use crate::survey::series::last_that_carries_the_past;

/// The settings that decide what a timeline holds.
const SETTINGS: [&str; 11] = [
    "calendar",
    "marks",
    "flags",
    "not_flags",
    "facts",
    "fields",
    "date_order",
    "renewal_gap",
    "max_data_age",
    "max_override",
    "lookup_options",
];

pub struct Timelines<'a> {
    /// Each is boxed, so that a large fleet is not held twice while the map grows.
    pub by_host: IndexMap<String, Box<Timeline>>,
    policies: &'a Policies,
    as_of: AsOf,
    /// When each of the surveys started that stand for the fleet. A host of one counts even if the next lacks it.
    pub current: Vec<Timestamp>,
    /// What `-i` adds to the hosts of those surveys, and of later ones.
    pub inventory: Option<&'a Inventory>,
}

/// A host that no survey so far has had.
struct NewHost {
    name: String,
    timeline: Timeline,
    /// Whether what its record carries could not be read.
    is_damaged: bool,
}

/// A survey's `carried` stands for the surveys before it only while this is the same.
pub fn fingerprint(policies: &Policies) -> Option<String> {
    Some(format!("{} {}", env!("CARGO_PKG_VERSION"), &policies.hash_of(&SETTINGS)?[..16]))
}

impl<'a> Timelines<'a> {
    pub fn new(policies: &'a Policies, as_of: AsOf) -> Self {
        Self { by_host: IndexMap::new(), policies, as_of, inventory: None, current: Vec::new() }
    }

    /// Adds the surveys, from the last one that carries the past and is among the first `must_start_in`.
    pub fn add_from_last_cache(&mut self, surveys: &[Arc<Survey>], must_start_in: usize) -> Result<()> {
        let (settings, mut start) = (fingerprint(self.policies), surveys.len().min(must_start_in));
        while start > 0 {
            start = last_that_carries_the_past(&surveys[..start], settings.as_deref());
            self.by_host.clear();
            // What a damaged line carried is still in the surveys before it.
            if self.add(&surveys[start], &|_, _, _| {})? {
                break;
            }
        }
        surveys.iter().skip(start + 1).try_for_each(|survey| self.add(survey, &|_, _, _| {}).map(drop))
    }

    /// Calls `seen` for each host that the survey targeted, in parallel. Returns whether all that it carries
    /// could be read.
    pub fn add(
        &mut self,
        survey: &Arc<Survey>,
        seen: &(dyn Fn(Observation, &mut Timeline, &Policy) + Sync),
    ) -> Result<bool> {
        let observe = self.observer(survey);
        let add_record = |observation: Observation, policy: &Policy, timeline: &mut Timeline| {
            if !observation.host.is_left_out() {
                timeline.see(&observation, policy);
                seen(observation, timeline, policy);
            } else if timeline.groups.is_empty() {
                timeline.note_left_out(&observation.host, &survey.header);
            }
        };
        // Each timeline is taken out of here by its host's line, so a line that is repeated finds none.
        let known: HashMap<_, _> =
            self.by_host.iter_mut().map(|(name, timeline)| (name, Mutex::new(Some(timeline)))).collect();
        let read = |record: Record| {
            let (is_nameless, (observation, policy)) = (record.is_nameless(), observe(record));
            let Some(slot) = known.get(&observation.host.name) else {
                let (name, carried) =
                    (observation.host.name.clone(), Timeline::carried_by(&observation.host));
                let (is_damaged, mut timeline) = (carried.is_none(), carried.unwrap_or_default());
                add_record(observation, &policy, &mut timeline);
                return (is_nameless, Some(NewHost { name, timeline, is_damaged }));
            };
            if let Some(timeline) = slot.lock().ok().and_then(|mut slot| slot.take()) {
                add_record(observation, &policy, timeline);
            }
            (is_nameless, None)
        };
        let (mut new_hosts, mut is_whole, mut is_intact) = (Vec::new(), !survey.header.limited, true);
        survey.records(&read, &mut |(is_nameless, new_host)| {
            is_whole &= !is_nameless;
            if let Some(NewHost { name, timeline, is_damaged }) = new_host {
                is_intact &= !is_damaged;
                // What this thread allocates, it can use again for the report.
                new_hosts.push((name, Box::new(timeline)));
            }
            Ok(())
        })?;

        self.by_host.extend(new_hosts);
        for timeline in self.by_host.values_mut() {
            if timeline.presence.absence.is_some() || !self.current.contains(&timeline.presence.started) {
                timeline.note_survey(&survey.header, is_whole);
            }
        }
        Ok(is_intact)
    }

    /// Adds what the surveys from after the time that is asked about show of it. `last` is the survey before them.
    /// Returns the hosts that are new in the first of them, and had a freeze by that time.
    pub fn add_later(&mut self, surveys: &[Arc<Survey>], last: Option<&Survey>) -> Result<Vec<Host>> {
        let (until, mut joined) = (self.as_of.end(), Vec::new());
        // While the last survey ran, the fleet was the hosts that it has.
        let mut may_join =
            last.is_none_or(|last| last.header.finished.unwrap_or(last.header.started) < until);
        let in_the_fleet = self.by_host.iter().filter(|(_, timeline)| !timeline.presence.has_left());
        let mut awaited: HashSet<String> =
            in_the_fleet.filter(|_| !surveys.is_empty()).map(|(name, _)| name.clone()).collect();
        for survey in surveys {
            if awaited.is_empty() && !may_join {
                break;
            }
            let mut untargeted = awaited.clone();
            survey.records(&self.observer(survey), &mut |(observation, policy)| {
                let name = &observation.host.name;
                if observation.host.is_left_out() {
                    return Ok(());
                }
                if let Some(timeline) = self.by_host.get_mut(name).filter(|_| untargeted.remove(name)) {
                    timeline.ask_about(until, false);
                    timeline.see(&observation, &policy);
                    if observation.judgement.problems.is_empty() {
                        awaited.remove(name);
                    }
                } else if may_join && self.join(&observation, &policy, last.is_none()) {
                    joined.push(observation.host);
                }
                Ok(())
            })?;
            for name in untargeted {
                let timeline = &mut self.by_host[&name];
                if timeline.presence.leaves_after(until, &survey.header, &timeline.periods.open) {
                    awaited.remove(&name);
                }
            }
            may_join = false;
        }
        Ok(joined)
    }

    /// Returns whether the host, which no earlier survey has, counts for the time that is asked about.
    fn join(&mut self, observation: &Observation, policy: &Policy, is_first_survey: bool) -> bool {
        let mut timeline = match self.by_host.get(&observation.host.name) {
            Some(known) if known.presence.absence != Some(Absence::Retired) => return false,
            Some(retired) => retired.clone(),
            None => Box::new(Timeline::carried_by(&observation.host).unwrap_or_default()),
        };
        timeline.ask_about(self.as_of.end(), true);
        timeline.see(observation, policy);
        let counts =
            is_first_survey || timeline.periods.until_asked(self.as_of.end()).any(|(.., stood)| stood);
        if counts {
            (timeline.groups, timeline.scope) =
                (observation.host.groups.clone(), observation.host.scope.clone());
            (timeline.presence.absence, timeline.presence.started) = (None, observation.time);
            self.by_host.insert(observation.host.name.clone(), timeline);
        }
        counts
    }

    fn observer<'s>(
        &self,
        survey: &'s Arc<Survey>,
    ) -> impl Fn(Record) -> (Observation, Arc<Policy>) + use<'a, 's> {
        let (policies, as_of, started) = (self.policies, self.as_of, survey.header.started);
        let inventory = self.inventory.filter(|_| self.current.contains(&started) || started > as_of.end());
        move |record| {
            let mut host = Host::of_record(record, survey);
            inventory.iter().for_each(|inventory| inventory.describe(&mut host));
            let (host, policy) = host.under_policy(policies);
            (Observation::of(host, &policy, as_of), policy)
        }
    }
}

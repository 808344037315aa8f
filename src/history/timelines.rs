//! Folds a series of surveys into a timeline for each host.

use std::collections::HashSet;
use std::sync::Arc;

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
const SETTINGS: [&str; 10] = [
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
    pub by_host: IndexMap<String, Timeline>,
    policies: &'a Policies,
    as_of: AsOf,
    /// What `-i` adds to the hosts of the surveys that are added from now on.
    pub inventory: Option<&'a Inventory>,
    /// A host of a survey that started then, or later, counts even if the next survey lacks it.
    pub counted_since: Option<Timestamp>,
}

/// A survey's `carried` stands for the surveys before it only while this is the same.
pub fn fingerprint(policies: &Policies) -> Option<String> {
    Some(format!("{} {}", env!("CARGO_PKG_VERSION"), &policies.hash_of(&SETTINGS)?[..16]))
}

impl<'a> Timelines<'a> {
    pub fn new(policies: &'a Policies, as_of: AsOf) -> Self {
        Self { by_host: IndexMap::new(), policies, as_of, inventory: None, counted_since: None }
    }

    /// Adds the surveys from the last one that carries the past. `first_needed` is the latest that can be.
    pub fn add_from_carrier(
        &mut self,
        surveys: &[Arc<Survey>],
        first_needed: usize,
        mut prepare: impl FnMut(&mut Self, usize),
    ) -> Result<()> {
        let (settings, mut end) = (fingerprint(self.policies), surveys.len().min(first_needed + 1));
        while end > 0 {
            end = last_that_carries_the_past(&surveys[..end], settings.as_deref());
            *self = Self::new(self.policies, self.as_of);
            prepare(self, end);
            // What a lost line carried is still in the surveys before it.
            if self.add(&surveys[end], &mut |_, _, _| {})? || end == 0 {
                break;
            }
        }
        for (place, survey) in surveys.iter().enumerate().skip(end + 1) {
            prepare(self, place);
            self.add(survey, &mut |_, _, _| {})?;
        }
        Ok(())
    }

    /// Calls `seen` for each host that the survey targeted. Returns whether no line of it is lost.
    pub fn add(
        &mut self,
        survey: &Arc<Survey>,
        seen: &mut dyn FnMut(Observation, &Timeline, &Policy),
    ) -> Result<bool> {
        let (mut targeted, mut is_intact, mut has_roster) = (HashSet::new(), true, true);
        let observe = self.observer(survey);
        let read = |record: Record| (record.is_lost, record.is_nameless(), observe(record));
        survey.records(&read, &mut |(is_lost, is_nameless, (look, policy))| {
            (is_intact, has_roster) = (is_intact && !is_lost, has_roster && !is_nameless);
            let (place, timeline) = self.timeline_of(&look.host);
            if !look.host.is_left_out() {
                targeted.insert(place);
                timeline.see(&look, &policy);
                seen(look, timeline, &policy);
            } else if timeline.groups.is_empty() {
                timeline.recall(&look.host, &survey.header);
            }
            Ok(())
        })?;
        for (place, timeline) in self.by_host.values_mut().enumerate() {
            let is_counted = self.counted_since.is_some_and(|since| timeline.presence.started >= since);
            if !targeted.contains(&place) && (!is_counted || timeline.presence.absence.is_some()) {
                timeline.miss(&survey.header, has_roster && !survey.header.limited);
            }
        }
        Ok(is_intact)
    }

    /// Adds what the surveys from after `until` show of the time before it. Returns the hosts that join the fleet
    /// in the first of them with a freeze from before, unless `last` still ran then and shows that they had not.
    pub fn add_later(&mut self, surveys: &[Arc<Survey>], last: Option<&Survey>) -> Result<Vec<Host>> {
        let (until, mut joined) = (self.as_of.end(), Vec::new());
        let mut may_join =
            last.is_none_or(|last| last.header.finished.unwrap_or(last.header.started) < until);
        let mut unsettled: HashSet<String> = self.in_the_fleet().cloned().collect();
        for survey in surveys {
            if unsettled.is_empty() && !may_join {
                break;
            }
            survey.records(&self.observer(survey), &mut |(look, policy)| {
                let name = &look.host.name;
                let joins = may_join
                    && self
                        .by_host
                        .get(name)
                        .is_none_or(|known| known.presence.absence == Some(Absence::Retired));
                if look.host.is_left_out() || !joins && !unsettled.contains(name) {
                    return Ok(());
                }
                let mut timeline =
                    self.by_host.get(name).cloned().unwrap_or_else(|| Timeline::carried_by(&look.host));
                timeline.ask_about(until, joins);
                timeline.see(&look, &policy);
                if look.judgement.problems.is_empty() {
                    unsettled.remove(name);
                }
                if !joins {
                    self.by_host.insert(name.clone(), timeline);
                } else if last.is_none() || timeline.periods.until_asked(until).any(|(.., stood)| stood) {
                    (timeline.observed, timeline.presence.absence) = (Some(look.time), None);
                    timeline.recall(&look.host, &survey.header);
                    self.by_host.insert(name.clone(), timeline);
                    joined.push(look.host);
                }
                Ok(())
            })?;
            may_join = false;
        }
        Ok(joined)
    }

    fn in_the_fleet(&self) -> impl Iterator<Item = &String> {
        self.by_host.iter().filter(|(_, timeline)| !timeline.presence.has_left()).map(|(name, _)| name)
    }

    fn observer<'s>(
        &self,
        survey: &'s Arc<Survey>,
    ) -> impl Fn(Record) -> (Observation, Arc<Policy>) + use<'a, 's> {
        let Self { policies, as_of, inventory, .. } = *self;
        move |record| {
            let mut host = Host::of_record(record, survey);
            inventory.iter().for_each(|inventory| inventory.describe(&mut host));
            let (host, policy) = host.under_policy(policies);
            (Observation::of(host, &policy, as_of), policy)
        }
    }

    /// With its place. A host that is new here starts from what its record carries.
    fn timeline_of(&mut self, host: &Host) -> (usize, &mut Timeline) {
        let known = self.by_host.get_index_of(&host.name);
        let place = known
            .unwrap_or_else(|| self.by_host.insert_full(host.name.clone(), Timeline::carried_by(host)).0);
        (place, &mut self.by_host[place])
    }
}

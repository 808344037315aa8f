//! All that is known of one host's past, and how the host stands at the time that is asked about.

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::breaches::{Breach, Breaches};
use super::clashes::Clash;
use super::declaration::Declaration;
use super::gaps::{Gap, GapKind};
use super::holds::{HoldPeriods, JudgedHold};
use super::journal::Bookmarks;
use super::notes::Notes;
use super::observation::Observation;
use super::overrides::Overrides;
use super::period::{Bound, Period, Revision};
use super::periods::Periods;
use super::presence::{Absence, Presence};
use super::run::FreezeRun;
use super::step;
use crate::freeze::judge::exemption::{Exemption, JudgedAt};
use crate::parse::time;
use crate::policy::action::Action;
use crate::policy::level::Scope;
use crate::policy::settings::Policy;
use crate::sources::host::{Host, Surveyed};
use crate::sources::unknown::Cause;
use crate::survey::format::{Header, is_same_inventory};

/// What is serialised is what a survey carries forward: all that the next observation needs, and nothing that has ended.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Timeline {
    /// The time of the last observation.
    pub(super) observed: Option<Timestamp>,
    pub(super) presence: Presence,
    pub(super) periods: Periods,
    #[serde(skip_serializing_if = "Bookmarks::is_empty")]
    pub(super) bookmarks: Bookmarks,
    #[serde(skip_serializing_if = "Overrides::is_empty")]
    pub(super) overrides: Overrides,
    #[serde(skip_serializing_if = "HoldPeriods::is_empty")]
    pub(super) holds: HoldPeriods,
    #[serde(skip_serializing_if = "Breaches::is_empty")]
    pub(super) breaches: Breaches,
    /// The times for which a freeze or an override may be missing, although the host was seen before and after.
    #[serde(skip)]
    pub(super) gaps: Vec<Gap>,
    /// If another inventory had a host of this name just before the last observation.
    #[serde(skip)]
    pub(super) clash: Option<Clash>,
    #[serde(skip)]
    pub(super) notes: Notes,
    #[serde(skip)]
    pub(super) groups: Vec<String>,
    #[serde(skip)]
    pub(super) scope: Scope,
}

/// One host at the time that is asked about. The register, the audit, queries, `diff` and the trend all read this.
pub struct Standing {
    /// Its judgement has the freezes that stood then and are in sight, with their ages.
    pub observation: Observation,
    /// The freezes that were never seen to end, and are out of sight.
    pub hidden: Vec<Exemption>,
    /// When its freezes could last be read.
    pub last_seen: Option<Timestamp>,
    /// None unless a freeze that stands is a renewal.
    pub run: Option<FreezeRun>,
    pub holds: Vec<JudgedHold>,
    /// The last few changes to its packages under a freeze.
    pub breaches: Vec<Breach>,
    /// Why something that happened around that time may be missing.
    pub gaps: Vec<String>,
    pub(super) clash: Option<Clash>,
}

impl Standing {
    pub(super) fn narrow_to(&mut self, actions: &[Action]) {
        self.observation.judgement.narrow_to(actions);
        self.hidden.retain(|freeze| Action::overlap(&freeze.terms.only, actions));
        self.holds.retain(|_| Action::overlap(&[Action::Packages], actions));
    }
}

impl Timeline {
    /// What the host's record says of its past, which is nothing for any source but a survey. None if that is damaged.
    pub(super) fn carried_by(host: &Host) -> Option<Self> {
        let Some(Surveyed { survey, carried, is_lost, .. }) = &host.surveyed else {
            return Some(Self::default());
        };
        let Some(carried) = carried else { return (!is_lost).then(Self::default) };
        let mut timeline: Self = serde_json::from_str(carried.get()).ok()?;
        let of_periods = timeline.periods.open.iter_mut().map(|period| &mut period.inventory);
        for inventory in of_periods.chain([&mut timeline.presence.inventory]) {
            *inventory = survey.inventory_name(inventory);
        }
        Some(timeline)
    }

    /// Observations come oldest first. One that comes late, from a survey that ran beside another, is passed over.
    pub fn see(&mut self, observation: &Observation, policy: &Policy) {
        if self.observed > Some(observation.time) {
            return;
        }
        self.note_what_is_carried(&observation.host);
        self.follow_freezes(observation, policy);
        match self.periods.asked_time() {
            Some(asked) => {
                self.note_gaps_around(asked, observation);
                if let Some(packages) = &observation.host.packages {
                    self.holds.add_written_by(asked, packages, observation.time);
                }
            }
            None => self.follow_presence(observation, policy),
        }
        self.observed = Some(observation.time);
    }

    /// The observations that come now are from after `until`. `joins` says that no survey until then has the host.
    pub(super) fn ask_about(&mut self, until: Timestamp, joins: bool) {
        // A survey that had started by then counts whole.
        let last_observed = self.observed.filter(|_| !joins);
        let in_sight_from = last_observed.map(|time| self.presence.absence.map_or(time, |_| Timestamp::MAX));
        self.periods.ask_about(last_observed.map_or(until, |time| time.max(until)), in_sight_from);
    }

    /// For a record that only carries the past of a host that its survey left out.
    pub(super) fn note_left_out(&mut self, host: &Host, header: &Header) {
        self.note_what_is_carried(host);
        (self.groups, self.scope) = (host.groups.clone(), host.scope.clone());
        // Formats 1 and 2 carry no more than that the host was left out.
        if self.observed.is_none() {
            self.presence.target(header, header.started);
            self.presence.absence = Some(Absence::LeftOut);
        }
    }

    fn note_what_is_carried(&mut self, host: &Host) {
        if let Some(surveyed) = host.surveyed.as_ref().filter(|surveyed| !surveyed.true_since.is_empty()) {
            self.periods.true_since.clone_from(&surveyed.true_since);
        }
    }

    fn follow_freezes(&mut self, observation: &Observation, policy: &Policy) {
        let mut entries = Vec::new();
        for directory in observation.directories() {
            let new = self.bookmarks.read(directory);
            entries.extend(new.entries.into_iter().map(|entry| (directory.path.as_str(), entry)));
            if let Some(cause) = new.gap {
                self.add_journal_gap(cause, observation.time);
                self.overrides.note_lost_until(observation.time);
            }
        }
        entries.iter().for_each(|(_, entry)| self.overrides.apply(&observation.host.name, entry));
        if !observation.directories().is_empty() {
            self.overrides.see(
                &observation.host.name,
                observation.judgement.overriding.as_ref(),
                observation.time,
            );
        }
        let first_ended = self.periods.ended.len();
        step::add_observation(&mut self.periods, observation, &entries, policy);
        if let Some(packages) = &observation.host.packages {
            let periods = Vec::from_iter(self.periods.ended[first_ended..].iter().chain(&self.periods.open));
            self.breaches.see(packages, &periods, &self.overrides, (self.observed, observation.time), policy);
        }
    }

    /// What the journal has lost happened since the host's files were last listed.
    fn add_journal_gap(&mut self, cause: String, now: Timestamp) {
        let from = self.periods.listed_at;
        match self.gaps.last_mut() {
            _ if self.periods.asked_time().is_some_and(|asked| from >= Some(asked)) => {}
            Some(last) if last.cause == cause && last.to == from => last.to = Some(now),
            _ => self.gaps.push(Gap { from, to: Some(now), ..Gap::new(GapKind::UnreadableJournal, cause) }),
        }
    }

    /// For an observation from after the time that is asked about.
    fn note_gaps_around(&mut self, asked: Timestamp, observation: &Observation) {
        let doubt = observation.judgement.problems.first().map(ToString::to_string);
        if self.presence.is_last_seen_before(asked) {
            self.presence.see(observation.time, doubt, &self.periods.open);
        }
        for period in
            self.periods.open.iter().filter(|period| period.revision_at(asked).is_none() && !period.is_hidden)
        {
            let Bound { time, after, .. } = period.started;
            if after.is_some_and(|after| after < asked && Some(after) == self.observed) {
                let cause =
                    format!("a freeze that is first seen on {} may have begun earlier", time::date(time));
                self.gaps.push(Gap { from: after, to: Some(time), ..Gap::new(GapKind::NotSeen, cause) });
            }
        }
    }

    fn follow_presence(&mut self, observation: &Observation, policy: &Policy) {
        if let Some(surveyed) = &observation.host.surveyed {
            let Presence { inventory, started, .. } = &self.presence;
            let is_recent =
                !self.presence.has_left() && observation.time <= time::after(*started, policy.max_data_age);
            let is_another = is_recent
                && self.observed.is_some()
                && !is_same_inventory(inventory, observation.inventory());
            self.clash = is_another.then(|| Clash {
                host: observation.host.name.clone(),
                inventories: Box::new([inventory.clone(), observation.inventory().into()]),
            });
            self.presence.target(&surveyed.survey.header, observation.time);
        }
        let hidden = self.periods.open.iter().find(|period| period.is_hidden);
        if observation.listed().is_some() && hidden.is_none() {
            self.presence.readable_at = Some(observation.time);
        }
        let problem = observation.judgement.problems.first().map(ToString::to_string);
        let doubt = problem.or(hidden.map(|period| why_hidden(period, observation).to_string()));
        self.presence.see(observation.time, doubt, &self.periods.open);
        self.holds.see(observation.host.packages.as_deref(), observation.time);
        self.groups.clone_from(&observation.host.groups);
        self.scope.clone_from(&observation.host.scope);
    }

    /// Notes that the host is absent, unless the survey targeted it. `is_whole` says that it has every host of its inventory.
    pub(super) fn note_survey(&mut self, header: &Header, is_whole: bool) {
        self.presence.note_survey(header, is_whole, &self.periods.open);
        match self.presence.absence {
            Some(Absence::Retired) => self.periods.start_anew(),
            Some(_) => self.periods.open.iter_mut().for_each(|period| period.is_hidden = true),
            None => return,
        }
        if self.presence.has_left() {
            self.holds.end_all(header.started)
        } else {
            self.holds.see(None, header.started)
        }
    }

    /// Why a host with no record is unknown. None for one that is no longer of the fleet.
    pub(super) fn why_absent(&self, now: Timestamp, policy: &Policy) -> Option<Cause> {
        match self.presence.absence {
            Some(Absence::Retired) => None,
            Some(Absence::Removed(left)) => {
                (now <= time::after(left, policy.max_age)).then_some(Cause::RemovedWhileFrozen(left))
            }
            Some(Absence::LeftOut) | None => Some(Cause::LeftOut),
        }
    }

    /// A host with this name, as it was last described, of which there is no record.
    pub(super) fn absent_host(&self, name: &str) -> Host {
        Host {
            groups: self.groups.clone(),
            scope: self.scope.clone(),
            ..Host::new(name, Err(Cause::LeftOut))
        }
    }

    /// `observation` is the host's record for the time that is asked about.
    pub fn standing(&self, mut observation: Observation, policy: &Policy, judged_at: JudgedAt) -> Standing {
        let stood = self.periods.until_asked(judged_at.now).filter(|(.., stood)| *stood);
        let (hidden, visible): (Vec<_>, Vec<_>) =
            stood.map(|(period, terms, _)| (period, terms)).partition(|(period, _)| period.is_hidden);
        let mut own = std::mem::take(&mut observation.judgement.exemptions);
        if self.presence.absence.is_none() {
            observation.judgement.exemptions = judge_again(own, &visible, policy, judged_at);
        } else {
            // With no record, a host's own freezes are those that `-i` gives it.
            own.retain(|freeze| hidden.iter().all(|(_, terms)| terms.declaration != Declaration::of(freeze)));
            observation.judgement.exemptions = own;
        }
        observation.judgement.overriding = observation.listed().and(self.overrides.lasting(judged_at.now));
        if let Some((period, _)) = hidden.first().filter(|_| observation.judgement.problems.is_empty()) {
            let cause = why_hidden(period, &observation);
            observation.judgement.mark_unseen(cause);
        }

        let oldest = visible.iter().map(|(period, _)| period).min_by_key(|period| period.started.time);
        let is_recent = |gap: &&Gap| gap.to >= Some(observation.time);
        let Host { name, packages, .. } = &observation.host;
        Standing {
            holds: self
                .holds
                .open()
                .iter()
                .map(|hold| hold.judge(name, packages.as_deref(), policy, judged_at))
                .collect(),
            breaches: self.breaches.recent(self.periods.asked_time()),
            hidden: hidden.iter().map(|(_, terms)| terms.judge(policy, judged_at)).collect(),
            last_seen: self.presence.readable_at,
            run: oldest.and_then(|period| period.run.clone().filter(|run| run.started < period.started.time)),
            gaps: self.gaps.iter().filter(is_recent).map(|gap| gap.cause.clone()).collect(),
            clash: self.clash.clone(),
            observation,
        }
    }
}

fn why_hidden(period: &Period, observation: &Observation) -> Cause {
    if observation.inventory().is_empty() || is_same_inventory(&period.inventory, observation.inventory()) {
        Cause::LookedElsewhere
    } else {
        Cause::FrozenInOtherInventory(period.inventory.clone())
    }
}

/// Those that the observation itself shows come first, and keep their places in its files.
fn judge_again(
    own: Vec<Exemption>,
    standing: &[(&Period, &Revision)],
    policy: &Policy,
    judged_at: JudgedAt,
) -> Vec<Exemption> {
    let mut standing: IndexMap<&Declaration, Option<(&Period, &Revision)>> =
        standing.iter().map(|(period, terms)| (&terms.declaration, Some((*period, *terms)))).collect();
    let mut freezes = Vec::new();
    for freeze in own {
        if let Some((period, terms)) = standing.get_mut(&Declaration::of(&freeze)).and_then(Option::take) {
            let (freeze, _) = Exemption::judge(freeze.record, freeze.path, terms.age_from, policy, judged_at);
            freezes.push(period.describe(freeze, terms, policy));
        }
    }
    for (period, terms) in standing.into_values().flatten() {
        freezes.push(period.describe(terms.judge(policy, judged_at), terms, policy));
    }
    freezes
}

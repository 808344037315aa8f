//! What one observation adds to a host's periods: first its journal's new lines, then the freezes that it shows.

use jiff::{SignedDuration, Timestamp};

use super::declaration::Declaration;
use super::observation::Observation;
use super::period::{Bound, Period, Revision, TimeSource};
use super::periods::{Periods, own_end};
use crate::freeze::judge::exemption::{AgeFrom, Exemption};
use crate::freeze::judge::judgement::written_at;
use crate::freeze::recognise::layout;
use crate::freeze::write::journal_entry::{Entry, Event};
use crate::parse::date::Moment;
use crate::parse::time;
use crate::policy::field::Field;
use crate::policy::settings::Policy;
use crate::survey::format::is_same_inventory;

const SECOND: SignedDuration = SignedDuration::from_secs(1);

struct Step<'a> {
    periods: &'a mut Periods,
    observation: &'a Observation,
    policy: &'a Policy,
    /// The index of the first period that ends in this step.
    first_ended: usize,
}

/// Observations come oldest first. `entries` are the new lines of the host's journals, each with its directory.
pub fn add_observation(
    periods: &mut Periods,
    observation: &Observation,
    entries: &[(&str, Entry)],
    policy: &Policy,
) {
    let (ages, first_ended) = (Vec::from_iter(periods.ages_in(observation)), periods.ended.len());
    let mut step = Step { periods, observation, policy, first_ended };
    entries.iter().for_each(|(directory, entry)| step.apply(entry, directory));
    step.reconcile(&ages);
    periods.link_runs(first_ended, observation.time, policy);
    periods.note_what_was_visible(observation);
    // A history holds this for every host, and most have one freeze or none.
    periods.open.shrink_to_fit();
}

impl Step<'_> {
    fn apply(&mut self, entry: &Entry, directory: &str) {
        let ticket = entry.ticket.as_deref();
        let blank = Declaration::written_in(directory);
        match (entry.event, self.index_of(ticket)) {
            (Event::Override | Event::OverrideEnd, _) | (Event::Extend, None) => {}
            (Event::Thaw, _) => drop(self.lift(ticket, entry, blank)),
            (Event::Renew, _) => {
                let before = self.lift(entry.replaces.as_deref(), entry, blank.clone());
                self.begin_by(
                    entry,
                    before.as_ref().map_or(&blank, |before| &before.declaration),
                    before.as_ref(),
                );
            }
            (Event::Freeze, Some(index)) if entry.time > self.periods.open[index].last_seen => {
                // The ticket's freeze still stands here, so an edit has removed it since it was last seen.
                let removed = self.periods.open.remove(index);
                self.periods.end(removed, Bound::new(entry.time, TimeSource::Survey));
                self.begin_by(entry, &blank, None);
            }
            (Event::Freeze, None) => self.begin_by(entry, &blank, None),
            (Event::Freeze | Event::Extend, Some(index)) => self.revise_by(entry, index),
        }
    }

    /// Among the open periods that `freeze` and `thaw` can change.
    fn index_of(&self, ticket: Option<&str>) -> Option<usize> {
        let is_it =
            |period: &Period| period.has_ticket(ticket) && layout::is_managed(&period.latest.declaration.key);
        self.periods.open.iter().position(is_it)
    }

    /// Whatever a host's clock says, what this observation is the first to show happened after the observation before it.
    fn within_step(&self, time: Timestamp, after: Option<Timestamp>) -> Timestamp {
        after.map_or(time, |after| time.max(time::after(after, SECOND))).min(self.observation.time)
    }

    /// `before` are the terms of the freeze that it renews.
    fn begin_by(&mut self, entry: &Entry, terms: &Declaration, before: Option<&Revision>) {
        if let Some(index) = self.index_of(entry.ticket.as_deref()) {
            return self.revise_by(entry, index);
        }
        let started = Bound { by: Some(entry.user.clone()), ..Bound::new(entry.time, TimeSource::Journal) };
        let from = self.within_step(entry.time, self.periods.listed_at);
        let mut period = self.periods.new_period(started, from, terms.after(entry, self.policy));
        period.renews.clone_from(&entry.replaces);
        period.latest.age_from =
            before.and_then(|before| before.age_from).or(Some((entry.time, AgeFrom::Journal)));
        period.latest.is_from_journal = true;
        period.follow_starts(period.latest.declaration.moment(Field::Starts, self.policy).map(Moment::start));
        self.periods.open.push(period);
    }

    fn revise_by(&mut self, entry: &Entry, index: usize) {
        let from = self.within_step(entry.time, self.periods.listed_at);
        let period = &mut self.periods.open[index];
        period.last_seen = period.last_seen.max(entry.time);
        period.revise(from, period.latest.declaration.after(entry, self.policy));
        period.latest.revised_by = Some(entry.user.clone());
        period.latest.is_from_journal = true;
        period.follow_starts(period.latest.declaration.moment(Field::Starts, self.policy).map(Moment::start));
    }

    /// Returns the terms of the freeze that it lifts.
    fn lift(&mut self, ticket: Option<&str>, entry: &Entry, blank: Declaration) -> Option<Revision> {
        let mut period = match (self.index_of(ticket), ticket.and(self.periods.listed_at)) {
            (Some(index), _) => self.periods.open.remove(index),
            // An edit made the freeze, and it was lifted before any survey saw it.
            (None, Some(after)) => {
                let started = Bound { after: Some(after), ..Bound::new(entry.time, TimeSource::Survey) };
                self.periods.new_period(
                    started,
                    self.within_step(entry.time, Some(after)),
                    blank.with_ticket(ticket),
                )
            }
            (None, None) => return None,
        };
        let terms = period.latest.clone();
        period.is_renewed = entry.event == Event::Renew;
        self.periods.end(
            period,
            Bound { by: Some(entry.user.clone()), ..Bound::new(entry.time, TimeSource::Journal) },
        );
        Some(terms)
    }

    /// Makes the open periods agree with what the observation shows.
    fn reconcile(&mut self, ages: &[Option<(Timestamp, AgeFrom)>]) {
        let pairing = self.periods.pair_with(self.observation);
        let mut before: Vec<_> = std::mem::take(&mut self.periods.open).into_iter().map(Some).collect();
        let mut replaced = Vec::new();
        for ((freeze, index), age_from) in
            self.observation.judgement.exemptions.iter().zip(pairing.earlier).zip(ages)
        {
            let mut period = match index.and_then(|index| before[index].take()) {
                Some(same) if is_continued_by(&same, freeze) => same,
                other => {
                    let period = self.begin(freeze, *age_from, other.as_ref().map(|other| other.last_seen));
                    replaced.extend(other);
                    period
                }
            };
            self.confirm(&mut period, freeze, *age_from);
            self.periods.open.push(period);
        }
        let replaced = replaced.into_iter().map(|period| (period, true));
        self.end_or_hide(
            replaced.chain(before.into_iter().flatten().map(|period| (period, false))).collect(),
        );
    }

    /// `gone` are the periods that the observation does not show, each with whether it shows another in its place.
    fn end_or_hide(&mut self, gone: Vec<(Period, bool)>) {
        if gone.is_empty() {
            return;
        }
        let (now, first_gone) = (self.observation.time, self.periods.open.len());
        let is_hidden: Vec<_> =
            gone.iter().map(|(period, is_replaced)| self.may_hide(period, *is_replaced)).collect();
        self.periods.open.extend(gone.into_iter().map(|(period, _)| period));
        let handovers = self.periods.handovers(now, self.policy);
        for (mut period, is_hidden) in self.periods.open.split_off(first_gone).into_iter().zip(is_hidden) {
            match own_end(&period, &handovers, now, self.policy) {
                Some(end) => self.periods.end(period, end),
                None if is_hidden => {
                    period.is_hidden |= self.periods.asked_time().is_none();
                    self.periods.open.push(period);
                }
                // Nothing shows when it was lifted, so it lasts until its latest possible end.
                None => self.periods.end(period, Bound::new(now, TimeSource::Survey)),
            }
        }
    }

    fn may_hide(&self, period: &Period, is_replaced: bool) -> bool {
        let Declaration { key, path, is_in_inventory, .. } = &period.latest.declaration;
        let inventories = [period.inventory.as_str(), self.observation.inventory()];
        // Another inventory's host of the same name may be another machine.
        let is_elsewhere = !inventories.contains(&"") && !is_same_inventory(inventories[0], inventories[1]);
        let is_trusted = self.observation.time <= time::after(period.last_seen, self.policy.max_data_age);
        is_elsewhere && is_trusted || !is_replaced && self.observation.may_hide(key, path, *is_in_inventory)
    }

    /// `other_until` is the last time at which another freeze was seen in its place.
    fn begin(
        &self,
        freeze: &Exemption,
        age_from: Option<(Timestamp, AgeFrom)>,
        other_until: Option<Timestamp>,
    ) -> Period {
        let declaration = Declaration::of(freeze);
        let absent_at = self.periods.place_seen_at(&declaration);
        // Configuration management may have put back a freeze that was thawed.
        let thawed = self.periods.ended[self.first_ended..]
            .iter()
            .rfind(|period| period.has_ticket(freeze.text(Field::Ticket)));
        let after =
            absent_at.max(other_until).max(thawed.and_then(|period| Some(period.ended.as_ref()?.time)));
        let started = match (after, age_from) {
            (Some(after), _) => self.start_after(after, freeze, &declaration),
            (None, Some((time, from))) => Bound::new(time, from.into()),
            (None, None) => Bound::new(self.observation.time, TimeSource::Survey),
        };
        let from = self.within_step(started.time, after);
        let mut period = self.periods.new_period(started, from, declaration);
        period.latest.age_from = age_from;
        period
    }

    /// The start of a freeze that was not there at `after`.
    fn start_after(&self, after: Timestamp, freeze: &Exemption, declaration: &Declaration) -> Bound {
        let seen = self.observation.time;
        // A renewal keeps the `since` of the freeze before it, which is no start of this one.
        let own = [(Field::Since, TimeSource::Since), (Field::Starts, TimeSource::Starts)].into_iter();
        let mut own = own.filter_map(|(field, from)| Some((declaration.moment(field, self.policy)?, from)));
        if let Some((start, from)) = own.find(|(start, _)| start.end() > after && start.start() <= seen) {
            return Bound::new(start.start().max(after), from);
        }
        let latest = match self.written_since(after, freeze) {
            Some(written) => Bound::new(written, TimeSource::Mtime),
            None => Bound::new(seen, TimeSource::Survey),
        };
        Bound { after: Some(after), ..latest }
    }

    /// The mtime of the freeze's file, if it was written between then and this observation.
    fn written_since(&self, after: Timestamp, freeze: &Exemption) -> Option<Timestamp> {
        let written = written_at(freeze.record.source, self.observation.host.snapshot.as_ref().ok()?)?;
        (after..=self.observation.time).contains(&written).then_some(written)
    }

    /// Gives the period the terms that the observation shows.
    fn confirm(&self, period: &mut Period, freeze: &Exemption, age_from: Option<(Timestamp, AgeFrom)>) {
        let (declaration, now, latest) = (Declaration::of(freeze), self.observation.time, &mut period.latest);
        if latest.is_from_journal && latest.declaration.expiry == declaration.expiry {
            latest.declaration = declaration;
        } else if latest.declaration != declaration || latest.age_from.unzip().0 != age_from.unzip().0 {
            let written = self.written_since(period.last_seen, freeze).unwrap_or(now);
            period.revise(self.within_step(written, Some(period.last_seen)), declaration);
        }
        (period.latest.age_from, period.latest.is_from_journal) = (age_from, false);
        period.follow_starts(freeze.terms.starts.map(Moment::start));
        (period.last_seen, period.was_in_force) = (now, period.started.time <= now);
        period.is_hidden &= self.periods.asked_time().is_some();
        self.observation.inventory().clone_into(&mut period.inventory);
    }
}

/// A freeze that is given its missing ticket is the same freeze. One that was in force, and is put off by a
/// `starts`, is another.
fn is_continued_by(period: &Period, freeze: &Exemption) -> bool {
    let is_put_off =
        period.was_in_force && freeze.terms.starts.is_some_and(|starts| starts.start() > period.last_seen);
    !is_put_off && (period.ticket().is_none() || period.has_ticket(freeze.text(Field::Ticket)))
}

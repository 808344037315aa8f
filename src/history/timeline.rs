//! Follows one host's freezes from look to look, with exact times where its journal has them.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::observation::Observation;
use super::overrides::Overrides;
use super::pairing::Pairing;
use super::period::{Bound, Outcome, Period, TimeSource};
use crate::freeze::judge::exemption::Exemption;
use crate::freeze::judge::judgement::Judgement;
use crate::freeze::recognise::layout;
use crate::freeze::recognise::record::Source;
use crate::freeze::write::journal_entry::{Entry, Event};
use crate::policy::field::Field;
use crate::policy::settings::Policy;
use crate::sources::host::Host;

/// How far back a freeze's predecessor is looked for, so that a host with thousands takes linear time.
const MOST_SEARCHED: usize = 100;

#[derive(Default)]
pub struct Timeline {
    pub open: Vec<Period>,
    ended: Vec<Period>,
    pub overrides: Overrides,
    /// Of the journal.
    pub unreadable_lines: usize,
    /// How often each line of the journal has been met. Every survey repeats the lines of the last.
    lines_read: HashMap<String, usize>,
    /// When the host's files were last listed, and when its inventory was last recorded.
    listed_at: Option<Timestamp>,
    inventory_at: Option<Timestamp>,
    /// Each file that could not be read then, with the last time that it could.
    broken: HashMap<String, Option<Timestamp>>,
}

impl Timeline {
    /// Looks come oldest first.
    pub fn see(&mut self, look: &Observation, policy: &Policy) {
        self.read_journal(&look.host, Timestamp::MAX, policy);
        self.overrides.see(&look.host.name, look.judgement.overriding.as_ref());
        self.reconcile(look, policy);
        self.note_what_was_visible(&look.host, &look.judgement, look.time);
    }

    /// Takes from a later look only what it shows to have happened by `until`.
    pub fn see_until(&mut self, look: &Observation, until: Timestamp, policy: &Policy) {
        self.read_journal(&look.host, until, policy);
        // The journal is the better witness. A renewal in it keeps the `since` of the freeze before.
        let journalled: HashSet<String> =
            self.lines_read.keys().filter_map(|line| Entry::read(line)?.ticket).collect();
        let is_journalled = |exemption: &&Exemption| {
            exemption.text(Field::Ticket).is_some_and(|ticket| journalled.contains(ticket))
        };
        for exemption in look.judgement.exemptions.iter().filter(|exemption| !is_journalled(exemption)) {
            let mut period = self.begin(exemption, look, None, policy);
            let is_new =
                self.open.iter().take(MOST_SEARCHED).all(|open| !open.has_ticket(period.ticket.as_deref()));
            if is_new && period.started_from == TimeSource::Since && period.started <= until {
                period.see(exemption, period.started);
                self.open.push(Period { state: Outcome::Active, ..period });
            }
        }
    }

    /// Those that the journal has ended, from the latest back.
    pub fn thawed_since(&self, time: Option<Timestamp>) -> impl Iterator<Item = &Period> {
        self.ended
            .iter()
            .rev()
            .take(MOST_SEARCHED)
            .filter(move |period| period.ended_by.is_some() && period.ended > time)
    }

    /// Applies the lines that are new, up to a time.
    fn read_journal(&mut self, host: &Host, until: Timestamp, policy: &Policy) {
        let mut met = HashMap::<&str, usize>::new();
        for directory in host.snapshot.iter().flat_map(|snapshot| &snapshot.directories) {
            for line in directory.journal.iter().flat_map(|journal| journal.lines()) {
                let times = met.entry(line).or_default();
                *times += 1;
                if self.lines_read.get(line).is_some_and(|read| read >= times) {
                    continue;
                }
                self.lines_read.insert(line.into(), *times);
                match Entry::read(line) {
                    Some(entry) if entry.time <= until => {
                        self.apply(&entry, &host.name, &directory.path, policy)
                    }
                    None if !line.trim().is_empty() => self.unreadable_lines += 1,
                    _ => {}
                }
            }
        }
    }

    /// Every period, oldest first, each with the ticket that it renews.
    pub fn into_periods(self, policy: &Policy) -> Vec<Period> {
        let mut periods = self.ended;
        periods.extend(self.open);
        periods.retain(|period| !period.never_began());
        periods.sort_by_key(|period| period.started);
        for index in 0..periods.len() {
            let (earlier, later) = periods.split_at_mut(index);
            let period = &mut later[0];
            if period.renews.is_some() {
                continue;
            }
            let leads_to_it =
                |before: &&mut Period| before.state == Outcome::Lifted && before.leads_to(period, policy);
            if let Some(before) = earlier.iter_mut().rev().take(MOST_SEARCHED).find(leads_to_it) {
                before.state = Outcome::Renewed;
                period.renews.clone_from(&before.ticket);
            }
        }
        periods
    }

    fn apply(&mut self, entry: &Entry, host: &str, directory: &str, policy: &Policy) {
        let ticket = entry.ticket.as_deref();
        match entry.event {
            Event::Override | Event::OverrideEnd => return self.overrides.apply(host, entry),
            Event::Thaw => return self.lift(ticket, entry, host, directory, Outcome::Lifted),
            Event::Renew => self.lift(entry.replaces.as_deref(), entry, host, directory, Outcome::Renewed),
            // If the ticket's freeze still stands here, an edit has removed it since.
            Event::Freeze => {
                if let Some(place) = self.place_of(ticket) {
                    self.end(place, entry.time, TimeSource::Survey);
                }
            }
            Event::Extend => {}
        }
        if self.place_of(ticket).is_none() && entry.event != Event::Extend {
            let period = Period::new(host, directory, ticket, Bound::exact(entry.time, TimeSource::Journal));
            self.open.push(Period {
                started_by: Some(entry.user.clone()),
                renews: entry.replaces.clone(),
                ..period
            });
        }
        if let Some(place) = self.place_of(ticket) {
            self.open[place].note(entry, policy);
        }
    }

    fn lift(&mut self, ticket: Option<&str>, entry: &Entry, host: &str, directory: &str, outcome: Outcome) {
        // A freeze that an edit made, and that was lifted before any survey saw it.
        if self.place_of(ticket).is_none() && ticket.is_some() && self.listed_at.is_some() {
            let start = Bound { time: entry.time, from: TimeSource::Survey, after: self.listed_at };
            self.open.push(Period::new(host, directory, ticket, start));
        }
        if let Some(place) = self.place_of(ticket) {
            let period = self.end(place, entry.time, TimeSource::Journal);
            (period.ended_by, period.state) = (Some(entry.user.clone()), outcome);
        }
    }

    /// Among the open periods that `freeze` and `thaw` can change.
    fn place_of(&self, ticket: Option<&str>) -> Option<usize> {
        self.open.iter().position(|period| period.has_ticket(ticket) && layout::is_managed(&period.key))
    }

    fn end(&mut self, place: usize, at: Timestamp, from: TimeSource) -> &mut Period {
        let mut period = self.open.remove(place);
        period.end(at, from);
        let index = self.ended.len();
        self.ended.push(period);
        &mut self.ended[index]
    }

    /// Makes the open periods agree with what a look shows.
    fn reconcile(&mut self, look: &Observation, policy: &Policy) {
        let exemptions = &look.judgement.exemptions;
        let pairing = Pairing::of(self.open.iter().map(Period::identity), exemptions);
        let mut before: Vec<Option<Period>> = std::mem::take(&mut self.open).into_iter().map(Some).collect();
        for (exemption, place) in exemptions.iter().zip(pairing.earlier) {
            let ticket = exemption.text(Field::Ticket);
            let mut period = match place.and_then(|place| before[place].take()) {
                Some(mut put_off) if put_off.is_put_off_by(exemption.terms.starts) => {
                    put_off.end(look.time, TimeSource::Survey);
                    self.ended.push(put_off);
                    self.begin(exemption, look, None, policy)
                }
                // A freeze that is given its missing ticket is the same freeze.
                Some(same) if same.has_ticket(ticket) || same.ticket.is_none() => same,
                Some(mut replaced) => {
                    let period = self.begin(exemption, look, Some(replaced.last_seen), policy);
                    replaced.end(period.started, TimeSource::Survey);
                    self.ended.push(replaced);
                    period
                }
                None => self.begin(exemption, look, None, policy),
            };
            period.see(exemption, look.time);
            self.open.push(period);
        }
        for mut gone in before.into_iter().flatten() {
            if look.may_hide_key(gone.source, &gone.key, &gone.path) {
                self.open.push(Period { state: Outcome::Unknown, ..gone });
            } else {
                match self
                    .open
                    .iter()
                    .take(MOST_SEARCHED)
                    .find(|renewal| renewal.takes_over_from(&gone, look.time))
                {
                    Some(renewal) => {
                        gone.end(renewal.started, TimeSource::Starts);
                        gone.state = Outcome::Renewed;
                    }
                    None => gone.end(look.time, TimeSource::Survey),
                }
                self.ended.push(gone);
            }
        }
    }

    /// `other_until` is the last time at which another freeze was seen in its place.
    fn begin(
        &self,
        exemption: &Exemption,
        look: &Observation,
        other_until: Option<Timestamp>,
        policy: &Policy,
    ) -> Period {
        let ticket = exemption.text(Field::Ticket);
        let (absent_at, written) = match (exemption.record.source, &look.host.snapshot) {
            (Source::Host(index), Ok(snapshot)) => (
                self.broken.get(&exemption.path).copied().unwrap_or(self.listed_at),
                snapshot.facts[index].written_at(),
            ),
            _ => (self.inventory_at, None),
        };
        // Configuration management may have put back a freeze that was thawed.
        let recent = self.ended.iter().rev().take(MOST_SEARCHED);
        let thawed_at = recent
            .filter(|period| period.ended_by.is_some() && period.has_ticket(ticket))
            .find_map(|period| period.ended);
        let after = absent_at.max(other_until).max(thawed_at);
        Period::new(
            &look.host.name,
            "",
            ticket,
            Bound::start_of(exemption, written, after, look.time, policy),
        )
    }

    fn note_what_was_visible(&mut self, host: &Host, judgement: &Judgement, time: Timestamp) {
        if host.variables.is_some() {
            self.inventory_at = Some(time);
        }
        if host.snapshot.as_ref().is_ok_and(|snapshot| snapshot.unlisted().is_none()) {
            let readable_at = |path: &String| self.broken.get(path).copied().unwrap_or(self.listed_at);
            self.broken = judgement
                .problems
                .iter()
                .map(|problem| (problem.path.clone(), readable_at(&problem.path)))
                .collect();
            self.listed_at = Some(time);
        }
    }
}

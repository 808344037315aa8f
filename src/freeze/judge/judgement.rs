//! The one evaluator of freezes. The guard, the register and every rule use its judgement.

use crate::policy::field::Field;
use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use super::exemption::{AgeFrom, Exemption, JudgedAt, State};
use super::handover::TakenOver;
use super::outlook::Calendar;
use super::overriding::Override;
use super::{misnamed, scope, ticket};
use crate::facts::snapshot::{Origin, Snapshot};
use crate::freeze::recognise::doubt::Doubt;
use crate::freeze::recognise::inventory::{self, Inventory};
use crate::freeze::recognise::record::{Record, Source};
use crate::freeze::recognise::{self, Found, PossibleMark};
use crate::parse::date;
use crate::policy::action::Action;
use crate::policy::settings::Policy;

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Clear,
    Frozen,
    Stale,
    Unknown,
}

impl Verdict {
    pub const ALL: [Self; 4] = [Self::Clear, Self::Frozen, Self::Stale, Self::Unknown];

    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Why a host cannot be shown to be clear.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub path: String,
    pub message: String,
    /// The actions that it leaves in doubt. With none, that is every change.
    #[serde(skip)]
    only: &'static [Action],
}

impl std::fmt::Display for Problem {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.path.is_empty() {
            out.write_str(&self.message)
        } else {
            write!(out, "{}: {}", self.path, self.message)
        }
    }
}

#[derive(Debug, Default)]
pub struct Judgement {
    /// The host's own, and the inventory's.
    pub exemptions: Vec<Exemption>,
    pub calendar: Arc<Calendar>,
    pub doubts: Vec<Doubt>,
    pub problems: Vec<Problem>,
    pub possible_marks: Vec<PossibleMark>,
    /// The one that lasts now.
    pub overriding: Option<Override>,
    is_unseen: bool,
}

impl Judgement {
    /// For any change.
    pub fn verdict(&self) -> Verdict {
        self.verdict_for(&[])
    }

    pub fn verdict_for(&self, actions: &[Action]) -> Verdict {
        let blocking = self.freezes().filter(|freeze| freeze.blocks(actions));
        let is_in_doubt = self.problems_for(actions).next().is_some();
        // Asked about every change, a freeze of reboots alone leaves the rest as much in doubt as it was.
        let settles_it =
            |freeze: &&Exemption| !is_in_doubt || !actions.is_empty() || freeze.terms.only.is_empty();
        match blocking.filter(settles_it).map(|freeze| freeze.state).max() {
            Some(State::Active) if !self.is_unseen => Verdict::Frozen,
            _ if is_in_doubt => Verdict::Unknown,
            Some(_) => Verdict::Stale,
            None => Verdict::Clear,
        }
    }

    pub fn problems_for(&self, actions: &[Action]) -> impl Iterator<Item = &Problem> {
        self.problems.iter().filter(move |problem| Action::overlap(problem.only, actions))
    }

    pub fn freezes(&self) -> impl Iterator<Item = &Exemption> + Clone {
        self.exemptions.iter().chain(self.calendar.iter())
    }

    /// Leaves out the host's freezes and problems that have no bearing on these actions.
    pub fn narrow_to(&mut self, actions: &[Action]) {
        self.exemptions.retain(|freeze| Action::overlap(&freeze.terms.only, actions));
        self.problems.retain(|problem| Action::overlap(problem.only, actions));
    }

    /// For a host that was not seen, whatever is known of it from elsewhere.
    pub fn mark_unseen(&mut self, cause: impl ToString) {
        self.problems.insert(0, Problem { path: String::new(), message: cause.to_string(), only: &[] });
        self.is_unseen = true;
    }

    /// `calendar` is what `judge_calendar` gave.
    pub fn add_calendar(&mut self, calendar: &Self) {
        self.doubts.extend_from_slice(&calendar.doubts);
        self.problems.extend_from_slice(&calendar.problems);
        self.calendar = calendar.calendar.clone();
    }

    /// Adds the freezes and doubts that today's inventory has, and the surveyed one lacks. Of two freezes that
    /// differ only in their expiry and their words, the one that lasts longer counts.
    pub fn add_unsurveyed(&mut self, mut today: Self) {
        let identity = |freeze: &Exemption| {
            (freeze.text(Field::Ticket).map_or(freeze.key().into(), ticket::normalise), freeze.limits())
        };
        let end = |freeze: &Exemption| freeze.expires().map_or(Timestamp::MAX, date::Moment::end);
        let in_inventory = self
            .exemptions
            .iter()
            .enumerate()
            .filter(|(_, freeze)| freeze.record.source == Source::Inventory);
        let surveyed: HashMap<_, _> = in_inventory.map(|(index, freeze)| (identity(freeze), index)).collect();
        for freeze in today.exemptions {
            match surveyed.get(&identity(&freeze)) {
                Some(&index) if end(&freeze) > end(&self.exemptions[index]) => {
                    self.exemptions[index] = freeze
                }
                Some(_) => {}
                None => self.exemptions.push(Exemption { is_unsurveyed: true, ..freeze }),
            }
        }
        today.doubts.retain(|doubt| self.doubts.iter().all(|known| known.key != doubt.key));
        today.problems.retain(|problem| self.problems.iter().all(|known| known.message != problem.message));
        self.doubts.extend(today.doubts);
        self.problems.extend(today.problems);
    }

    fn problem(&mut self, path: impl ToString, message: impl ToString) {
        self.problems.push(Problem { path: path.to_string(), message: message.to_string(), only: &[] });
    }

    fn add_doubt(&mut self, doubt: Doubt, snapshot: &Snapshot) {
        self.problems.push(Problem {
            path: path_of(doubt.source, snapshot),
            message: doubt.message(),
            only: doubt.only,
        });
        self.doubts.push(doubt);
    }

    fn add_found(&mut self, found: Found, snapshot: &Snapshot, judged_at: JudgedAt) {
        if found.is_full() {
            self.problem("", "there are more freezes, or longer ones, than can be listed");
        }
        self.possible_marks = found.possible_marks;
        for doubt in found.doubts {
            self.add_doubt(doubt, snapshot);
        }
        for record in found.records {
            self.add_record(record, snapshot, found.policy, judged_at);
        }
    }

    fn add_record(&mut self, record: Record, snapshot: &Snapshot, policy: &Policy, judged_at: JudgedAt) {
        let (path, written) = (path_of(record.source, snapshot), written_at(record.source, snapshot));
        let seen = written.map(|mtime| (mtime, AgeFrom::Mtime));
        let (freeze, doubt) = Exemption::judge(record, path, seen, policy, judged_at);
        if let Some(doubt) = doubt {
            self.add_doubt(doubt, snapshot);
        }
        match freeze.expiry {
            Some(Err(date::Error::UnknownZone)) => {
                self.problem(&freeze.path, format!("the expiry of {} names no known zone", freeze.title()))
            }
            // Nobody lifts it, so it must be known when it ends.
            Some(Err(_)) if freeze.record.ends_by_itself => {
                self.problem(&freeze.path, format!("the expiry of {} is no clear date", freeze.title()))
            }
            _ => {}
        }
        self.exemptions.push(freeze);
    }

    fn recognise_facts(&mut self, snapshot: &Snapshot, now: Timestamp, found: &mut Found) {
        let policy = found.policy;
        for directory in &snapshot.directories {
            if let Some(message) = directory.listing.problem() {
                self.problem(&directory.path, message);
            }
        }
        let absent = scope::absent(snapshot, policy);
        for (index, fact) in snapshot.facts.iter().enumerate() {
            if !scope::includes(fact, policy, &absent) || scope::is_harmlessly_silent(fact, policy) {
                continue;
            }
            if let Some(fault) = &fact.fault {
                self.problem(snapshot.path(fact), &fault.cause);
            } else if !fact.file.is_ignored() {
                found.source = Source::Host(index);
                recognise::in_fact(fact, snapshot.origin, found);
            } else if misnamed::looks_like_a_freeze(&fact.file, policy, now) {
                self.problem(
                    snapshot.path(fact),
                    "it looks like a freeze, but a file of that name is not read",
                );
            }
        }
        for wanted in absent {
            if let Some(meant) = scope::meant_by(wanted, snapshot, policy) {
                self.problem("", format!("there is no fact `{wanted}` to judge by, but there is `{meant}`"));
            }
        }
    }
}

pub fn judge(snapshot: &Snapshot, inventory: Inventory, policy: &Policy, judged_at: JudgedAt) -> Judgement {
    let mut judgement = judge_without_calendar(snapshot, inventory, policy, judged_at);
    judgement.add_calendar(&judge_calendar(policy, &[], judged_at));
    judgement
}

pub fn judge_without_calendar(
    snapshot: &Snapshot,
    inventory: Inventory,
    policy: &Policy,
    judged_at: JudgedAt,
) -> Judgement {
    let mut judgement = Judgement::default();
    let mut found = Found::new(Source::Inventory, policy);
    judgement.recognise_facts(snapshot, judged_at.now, &mut found);
    inventory.recognise(&mut found);
    if let Some(name) = inventory.unrecorded(policy) {
        judgement.problem(
            "",
            format!("the policy marks `{name}`, which this survey did not record; take a new one"),
        );
    }
    judgement.add_found(found, snapshot, judged_at);
    let taken_over = TakenOver::by(judgement.exemptions.iter(), judged_at.now);
    judgement.exemptions.retain(|freeze| !freeze.has_ended() && !taken_over.includes(freeze));
    judgement.overriding = Override::lasting(&snapshot.directories, policy, judged_at.now);
    judgement
}

/// Only its entries that block one of the actions count or, with none, all.
pub fn judge_calendar(policy: &Policy, actions: &[Action], judged_at: JudgedAt) -> Judgement {
    let (mut judgement, mut found) = (Judgement::default(), Found::new(Source::Calendar, policy));
    inventory::recognise_calendar(&mut found);
    judgement.add_found(found, &Snapshot::default(), judged_at);
    judgement.narrow_to(actions);
    Judgement { calendar: Calendar::of(std::mem::take(&mut judgement.exemptions)).into(), ..judgement }
}

pub fn path_of(source: Source, snapshot: &Snapshot) -> String {
    match source {
        Source::Host(index) => snapshot.path(&snapshot.facts[index]),
        Source::Inventory | Source::Calendar => <&str>::from(source).into(),
    }
}

/// The mtime of the file that declares a freeze.
pub fn written_at(source: Source, snapshot: &Snapshot) -> Option<Timestamp> {
    let Source::Host(index) = source else { return None };
    snapshot.facts.get(index)?.written_at().filter(|_| snapshot.origin != Origin::Repository)
}

//! The one evaluator of freezes. The guard, the register and every rule use its judgement.

use jiff::Timestamp;
use serde::Serialize;

use super::exemption::{AgeFrom, Exemption, JudgedAt, State};
use super::handover::TakenOver;
use super::overriding::Override;
use super::{misnamed, scope};
use crate::facts::snapshot::{Origin, Snapshot};
use crate::freeze::recognise::doubt::Doubt;
use crate::freeze::recognise::inventory::{self, Inventory};
use crate::freeze::recognise::record::{Record, Source};
use crate::freeze::recognise::{self, Found, PossibleMark};
use crate::parse::date;
use crate::policy::action::Action;
use crate::policy::settings::Policy;

/// What the key of a freeze in the inventory starts with, among the keys that surveys have seen true.
pub const IN_INVENTORY: &str = "@inventory.";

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
    pub calendar: Vec<Exemption>,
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
        match blocking.map(|freeze| freeze.state).max() {
            Some(State::Active) if !self.is_unseen => Verdict::Frozen,
            _ if self.problems_for(actions).next().is_some() => Verdict::Unknown,
            Some(_) => Verdict::Stale,
            None => Verdict::Clear,
        }
    }

    pub fn problems_for(&self, actions: &[Action]) -> impl Iterator<Item = &Problem> {
        self.problems.iter().filter(move |problem| Action::overlap(problem.only, actions))
    }

    pub fn freezes(&self) -> impl Iterator<Item = &Exemption> {
        self.exemptions.iter().chain(&self.calendar)
    }

    /// For a host that was not seen, whatever is known of it from elsewhere.
    pub fn into_unseen(mut self, cause: String) -> Self {
        self.problems.insert(0, Problem { path: String::new(), message: cause, only: &[] });
        Self { is_unseen: true, ..self }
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

    fn add_record(&mut self, record: Record, snapshot: &Snapshot, policy: &Policy, judged_at: JudgedAt) {
        let (source, seen) = (record.source, first_seen(&record, snapshot));
        let (freeze, doubt) = Exemption::judge(record, path_of(source, snapshot), seen, policy, judged_at);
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
        if source == Source::Calendar {
            self.calendar.push(freeze);
        } else if !freeze.has_ended() {
            self.exemptions.push(freeze);
        }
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
    let mut judgement = Judgement::default();
    let mut found = Found::new(Source::Inventory, policy);
    judgement.recognise_facts(snapshot, judged_at.now, &mut found);
    inventory.recognise(&mut found);
    inventory::recognise_calendar(&mut found);

    if found.is_full() {
        judgement.problem("", "there are more freezes, or longer ones, than can be listed");
    }
    if let Some(name) = inventory.unrecorded(policy) {
        judgement.problem(
            "",
            format!("the policy marks `{name}`, which this survey did not record; take a new one"),
        );
    }
    judgement.possible_marks = found.possible_marks;
    for doubt in found.doubts {
        judgement.add_doubt(doubt, snapshot);
    }
    for record in found.records {
        judgement.add_record(record, snapshot, policy, judged_at);
    }
    let taken_over = TakenOver::by(judgement.exemptions.iter(), judged_at.now);
    judgement.exemptions.retain(|freeze| !taken_over.includes(freeze));
    judgement.overriding = Override::lasting(&snapshot.directories, policy, judged_at.now);
    judgement
}

pub fn path_of(source: Source, snapshot: &Snapshot) -> String {
    match source {
        Source::Host(index) => snapshot.path(&snapshot.facts[index]),
        Source::Inventory | Source::Calendar => <&str>::from(source).into(),
    }
}

/// The earliest time at which the freeze's file, or a survey, shows it.
fn first_seen(record: &Record, snapshot: &Snapshot) -> Option<(Timestamp, AgeFrom)> {
    let (written, surveyed) = match record.source {
        Source::Host(index) => {
            let written =
                snapshot.facts[index].written_at().filter(|_| snapshot.origin != Origin::Repository);
            (written, snapshot.true_since.get(&record.key))
        }
        Source::Inventory => (None, snapshot.true_since.get(&format!("{IN_INVENTORY}{}", record.key))),
        Source::Calendar => return None,
    };
    let surveyed = surveyed.copied().or(snapshot.observed).map(|first| (first, AgeFrom::Survey));
    written.map(|mtime| (mtime, AgeFrom::Mtime)).into_iter().chain(surveyed).min()
}

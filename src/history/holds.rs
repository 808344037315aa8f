//! Since when each of a host's packages has been held, and each hold's state at one time.

use std::cmp::Reverse;
use std::collections::HashSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::freeze::judge::exemption::JudgedAt;
use crate::freeze::judge::ticket::{self, Ticket};
use crate::packages::state::{Hold, Part, PatchState};
use crate::parse::time;
use crate::policy::settings::Policy;

/// What looks like a ticket in a comment, and is not.
const NOT_TICKETS: &str = "CVE USN DSA DLA RHSA SUSE SHA UTF ISO RFC AES TLS PHP JDK RHEL SLES";

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct HoldPeriods {
    open: Vec<HoldPeriod>,
    #[serde(skip)]
    ended: Vec<HoldPeriod>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct HoldPeriod {
    pub hold: Hold,
    /// The earliest of its own date, its file's mtime and the first survey that saw it.
    pub since: Timestamp,
    pub last_seen: Timestamp,
    /// The first survey without it.
    pub ended: Option<Timestamp>,
    /// Whether its host's holds could not be read the last time.
    is_hidden: bool,
}

/// Worst first.
#[derive(Clone, Copy, Eq, Hash, Ord, PartialEq, PartialOrd, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum HoldState {
    Stale,
    Active,
    /// It has not been seen to end, and is no longer seen.
    Unknown,
    Lifted,
}

#[derive(Clone)]
pub struct JudgedHold {
    pub host: String,
    pub period: HoldPeriod,
    pub state: HoldState,
    /// Whether the policy lists its package under `expected_holds`.
    pub is_expected: bool,
    pub age_days: i64,
    pub ticket: Option<String>,
    /// None unless tickets were given and it names one.
    pub exported: Option<Ticket>,
    pub pending_security: Option<usize>,
}

impl HoldPeriods {
    pub(super) fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    /// `packages` is None if the host's patch state was not read.
    pub(super) fn see(&mut self, packages: Option<&PatchState>, now: Timestamp) {
        let before = std::mem::take(&mut self.open).into_iter();
        let mut before: indexmap::IndexMap<_, _> =
            before.map(|period| ((period.hold.kind, period.hold.package.clone()), period)).collect();
        for hold in packages.iter().flat_map(|packages| &packages.holds) {
            let earlier = before.swap_remove(&(hold.kind, hold.package.clone()));
            let since = earlier.map_or(now, |period| period.since).min(hold.written);
            self.open.push(HoldPeriod::new(hold, since, now));
        }
        if packages.is_some_and(|packages| packages.is_read(Part::Holds)) {
            self.ended.extend(before.into_values().map(|period| HoldPeriod { ended: Some(now), ..period }));
        } else {
            self.open.extend(before.into_values().map(|period| HoldPeriod { is_hidden: true, ..period }));
        }
    }

    /// For an observation at `now`, which is after the time that is `asked` about. It shows the holds that are older.
    pub(super) fn add_written_by(&mut self, asked: Timestamp, packages: &PatchState, now: Timestamp) {
        let known: HashSet<_> =
            self.open.iter().map(|period| (period.hold.kind, &period.hold.package)).collect();
        let is_new = |hold: &&Hold| hold.written <= asked && !known.contains(&(hold.kind, &hold.package));
        let new = packages.holds.iter().filter(is_new).map(|hold| HoldPeriod::new(hold, hold.written, now));
        self.open.extend(Vec::from_iter(new));
    }

    /// For a host that has left its inventory.
    pub(super) fn end_all(&mut self, now: Timestamp) {
        self.ended.extend(self.open.drain(..).map(|period| HoldPeriod { ended: Some(now), ..period }));
    }

    pub(super) fn open(&self) -> &[HoldPeriod] {
        &self.open
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &HoldPeriod> {
        self.ended.iter().chain(&self.open)
    }
}

impl HoldPeriod {
    fn new(hold: &Hold, since: Timestamp, last_seen: Timestamp) -> Self {
        Self { hold: hold.clone(), since, last_seen, ended: None, is_hidden: false }
    }

    pub(super) fn judge(
        &self,
        host: &str,
        packages: Option<&PatchState>,
        policy: &Policy,
        judged_at: JudgedAt,
    ) -> JudgedHold {
        let Hold { package, comment, .. } = &self.hold;
        let ticket = comment.as_deref().and_then(|comment| ticket_in(comment, package, policy));
        let exported = judged_at.tickets.zip(ticket).map(|(tickets, id)| tickets.find(id));
        let is_expected = policy.expected_holds.iter().any(|pattern| pattern.matches(package));
        let is_overdue = judged_at.now > time::after(self.since, policy.max_age)
            || exported.as_ref().is_some_and(|ticket| ticket.state.is_void());
        let state = match self.ended {
            Some(_) => HoldState::Lifted,
            None if self.is_hidden => HoldState::Unknown,
            None if is_overdue && !is_expected => HoldState::Stale,
            None => HoldState::Active,
        };
        JudgedHold {
            host: host.into(),
            period: self.clone(),
            state,
            is_expected,
            age_days: (self.since.duration_until(self.ended.unwrap_or(judged_at.now)).as_secs() / time::DAY)
                .max(0),
            ticket: ticket.map(String::from),
            exported,
            pending_security: packages.and_then(|packages| packages.pending_for(package)),
        }
    }
}

/// The first word that the policy's `ticket_pattern` matches or, with none, the one that is most like a ticket.
fn ticket_in<'a>(comment: &'a str, package: &str, policy: &Policy) -> Option<&'a str> {
    let mut words = ticket::ids_in(comment);
    if let Some(pattern) = &policy.ticket_pattern {
        return words.find(|word| pattern.regex.is_match(word));
    }
    let candidates = words.filter_map(|word| Some((word, digits_of_ticket(word, package)?)));
    candidates.min_by_key(|(_, digits)| Reverse(*digits)).map(|(word, _)| word)
}

/// None unless the word is like `CHG0004417` or `OPS-12`.
fn digits_of_ticket(word: &str, package: &str) -> Option<usize> {
    let (letters, rest) = word.split_at(word.find(|character: char| !character.is_ascii_alphabetic())?);
    let number = rest.trim_start_matches(['-', '_']);
    let least_digits = match letters.chars().all(|letter| letter.is_ascii_uppercase()) {
        true if number != rest => 1,
        true => 3,
        false => 4,
    };
    let is_a_name = word == package
        || NOT_TICKETS.split(' ').chain([package]).any(|name| name.eq_ignore_ascii_case(letters));
    let is_a_number = number.len() >= least_digits && number.bytes().all(|byte| byte.is_ascii_digit());
    (letters.len() >= 2 && is_a_number && !is_a_name).then_some(number.len())
}

//! A query, and its answer for one host: yes, no or unknown.

use std::cmp::Ordering;

use glob::Pattern;
use serde_json::json;

use crate::facts::snapshot::Snapshot;
use crate::freeze::judge::exemption::Exemption;
use crate::freeze::judge::judgement::{Judgement, Verdict};
use crate::freeze::judge::ticket;
use crate::freeze::recognise::flag::{self, Name};
use crate::packages::state::Part;
use crate::parse::value::{Node, Value, is_within};
use crate::parse::{date, secret};
use crate::policy::field::Field;
use crate::policy::settings::Policy;
use crate::sources::host::Host;

pub enum Query {
    Any(Vec<Query>),
    All(Vec<Query>),
    Not(Box<Query>),
    Term(Subject, Test),
}

pub enum Subject {
    Host,
    Group,
    Verdict,
    /// Each of these three is asked of every exemption that the host has.
    State,
    Owner,
    Ticket,
    Packages(OfPackages),
    Key(String),
}

/// What can be asked of a host's patch state.
#[derive(Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum OfPackages {
    Held,
    PendingSecurity,
    LastPatched,
    RebootPending,
}

impl OfPackages {
    pub fn named(key: &str) -> Option<Self> {
        key.strip_prefix('@')?.parse().ok()
    }

    /// None where it is not known. Holds are a list, of those that could be read.
    pub fn value(self, host: &Host) -> Option<Node> {
        let packages = host.packages.as_ref()?;
        let value = match self {
            Self::Held => packages.holds.iter().map(|hold| hold.package.as_str()).collect(),
            Self::PendingSecurity => json!(packages.pending_count()?),
            Self::LastPatched => json!(packages.last_patched?),
            Self::RebootPending => json!(packages.reboot_pending?),
        };
        Some(value.into())
    }
}

pub enum Test {
    Equals(String),
    Glob(Pattern),
    /// With the orderings that pass.
    Compares(&'static [Ordering], String),
}

pub enum Exclusion {
    Group(String),
    Key(String),
}

/// A host, ready to be asked about.
pub struct Candidate<'a> {
    pub host: &'a Host,
    pub judgement: &'a Judgement,
    pub policy: &'a Policy,
    pub facts: Node,
    /// The freezes that it no longer has, and that `@ticket` and `@owner` should still find.
    pub lifted: &'a [Exemption],
}

/// What is at a key.
pub enum Found<'a> {
    Value(&'a Node),
    Nothing,
    Unknown,
}

impl<'a> Candidate<'a> {
    pub fn new(host: &'a Host, judgement: &'a Judgement, policy: &'a Policy) -> Self {
        Self {
            host,
            judgement,
            policy,
            lifted: &[],
            facts: host.snapshot.as_ref().map(Snapshot::known).unwrap_or_default(),
        }
    }

    /// A host with anything unknown may have an exemption that is not seen.
    fn any_exemption(
        &self,
        lifted: &[Exemption],
        passes: impl Fn(&Exemption) -> Option<bool>,
    ) -> Option<bool> {
        let unseen = (!self.judgement.problems.is_empty()).then_some(None);
        any(self.judgement.exemptions.iter().chain(lifted).map(passes).chain(unseen))
    }

    pub fn has(&self, exclusion: &Exclusion) -> bool {
        match exclusion {
            Exclusion::Group(group) => self.host.groups.contains(group),
            Exclusion::Key(key) => matches!(self.find(key), Found::Value(_)),
        }
    }

    pub fn find(&self, key: &str) -> Found<'_> {
        let key = key.strip_prefix("ansible_local.").unwrap_or(key);
        if self.judgement.doubts.iter().any(|doubt| doubt.kind.hides_a_value() && is_within(key, &doubt.key))
        {
            return Found::Unknown;
        }
        match (&self.host.snapshot, self.facts.dig(key)) {
            (Ok(_), Some(value)) => Found::Value(value),
            (Ok(snapshot), None) if !snapshot.may_hide(key) => Found::Nothing,
            _ => Found::Unknown,
        }
    }
}

/// `decisive` if any answer is; otherwise unknown if any is.
fn combine(answers: impl Iterator<Item = Option<bool>>, decisive: bool) -> Option<bool> {
    let mut combined = Some(!decisive);
    for answer in answers {
        match answer {
            Some(answer) if answer == decisive => return Some(decisive),
            Some(_) => {}
            None => combined = None,
        }
    }
    combined
}

fn any(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    combine(answers, true)
}

fn all(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    combine(answers, false)
}

impl Query {
    /// The groups and keys by which it leaves hosts out. A slip in one of those widens the match.
    pub fn exclusions(&self, is_negated: bool) -> Vec<Exclusion> {
        match self {
            Self::Any(queries) | Self::All(queries) => {
                queries.iter().flat_map(|query| query.exclusions(is_negated)).collect()
            }
            Self::Not(query) => query.exclusions(!is_negated),
            Self::Term(Subject::Group, Test::Equals(group))
                if is_negated && group != "all" && group != "ungrouped" =>
            {
                vec![Exclusion::Group(group.clone())]
            }
            Self::Term(Subject::Key(key), _) if is_negated => vec![Exclusion::Key(key.clone())],
            Self::Term(..) => Vec::new(),
        }
    }

    pub fn asks_about_packages(&self) -> bool {
        match self {
            Self::Any(queries) | Self::All(queries) => queries.iter().any(Self::asks_about_packages),
            Self::Not(query) => query.asks_about_packages(),
            Self::Term(subject, _) => matches!(subject, Subject::Packages(_)),
        }
    }

    /// None where the answer depends on something unknown.
    pub fn matches(&self, candidate: &Candidate) -> Option<bool> {
        match self {
            Self::Any(queries) => any(queries.iter().map(|query| query.matches(candidate))),
            Self::All(queries) => all(queries.iter().map(|query| query.matches(candidate))),
            Self::Not(query) => query.matches(candidate).map(|answer| !answer),
            Self::Term(Subject::Host, test) => test.passes_text(&candidate.host.name),
            Self::Term(Subject::Group, test) => matches_group(test, &candidate.host.groups),
            Self::Term(Subject::Verdict, test) => matches_verdict(test, candidate.judgement.verdict()),
            Self::Term(Subject::State, test) => {
                candidate.any_exemption(&[], |freeze| test.passes_text(freeze.state.name()))
            }
            Self::Term(Subject::Owner, test) => candidate
                .any_exemption(candidate.lifted, |freeze| matches_owner(test, freeze.text(Field::Owner))),
            Self::Term(Subject::Ticket, test) => candidate
                .any_exemption(candidate.lifted, |freeze| matches_ticket(test, freeze.text(Field::Ticket))),
            Self::Term(Subject::Packages(subject), test) => matches_packages(test, *subject, candidate.host),
            Self::Term(Subject::Key(key), test) => matches_key(test, key, candidate),
        }
    }
}

fn matches_group(test: &Test, groups: &[String]) -> Option<bool> {
    let with_all = groups.iter().map(String::as_str).chain(["all"]);
    match any(with_all.map(|group| test.passes_text(group))) {
        // Every host of an inventory is in a group, if only `ungrouped`. With none, they are not known.
        Some(false) if groups.is_empty() => None,
        answer => answer,
    }
}

fn matches_verdict(test: &Test, verdict: Verdict) -> Option<bool> {
    match test.passes_text(verdict.name()) {
        Some(false) if verdict == Verdict::Unknown => None,
        answer => answer,
    }
}

fn matches_owner(test: &Test, owner: Option<&str>) -> Option<bool> {
    match (test, owner) {
        (_, None) => Some(false),
        (Test::Equals(wanted), Some(owner)) => Some(wanted.to_lowercase() == owner.to_lowercase()),
        (_, Some(owner)) => test.passes_text(owner),
    }
}

fn matches_ticket(test: &Test, ticket: Option<&str>) -> Option<bool> {
    match (test, ticket) {
        (_, None) => Some(false),
        (Test::Equals(wanted), Some(written)) => {
            Some(ticket::ids_in(written).chain([written]).any(|id| ticket::is_same(id, wanted)))
        }
        (_, Some(written)) => test.passes_text(written),
    }
}

fn matches_packages(test: &Test, subject: OfPackages, host: &Host) -> Option<bool> {
    let Some(value) = subject.value(host) else {
        // If the log has no upgrade, the last was before the log began.
        let (OfPackages::LastPatched, Test::Compares(passing, bound)) = (subject, test) else { return None };
        let log_since = host.packages.as_ref()?.log_since?.to_string();
        return order(&log_since, bound)?.is_lt().then(|| passing.contains(&Ordering::Less));
    };
    match (subject, test) {
        (OfPackages::Held, _) => {
            let unread =
                host.packages.as_ref().filter(|packages| !packages.is_read(Part::Holds)).map(|_| None);
            any(value.items().iter().map(|package| test.passes(package, false)).chain(unread))
        }
        (OfPackages::LastPatched, Test::Equals(day)) => Some(order(&value.to_string(), day)?.is_eq()),
        _ => test.passes(&value, false),
    }
}

fn matches_key(test: &Test, key: &str, candidate: &Candidate) -> Option<bool> {
    let name = key.rsplit('.').next().unwrap_or(key);
    let is_flag = flag::classify(name, candidate.policy) == Name::Flag;
    match candidate.find(key) {
        Found::Value(value) => test.passes(value, is_flag),
        // A misspelt flag is missing under its right name.
        Found::Nothing if is_flag && candidate.judgement.verdict() == Verdict::Unknown => None,
        Found::Nothing => Some(false),
        Found::Unknown => None,
    }
}

impl Test {
    fn passes_text(&self, text: &str) -> Option<bool> {
        self.passes(&Node::text(text), false)
    }

    fn passes(&self, value: &Node, is_flag: bool) -> Option<bool> {
        match self {
            Self::Glob(pattern) if pattern.as_str() == "*" => Some(true),
            _ if value.is_list() => any(value.items().iter().map(|item| self.passes(item, false))),
            _ if value.is_map() => Some(false),
            Self::Glob(pattern) if pattern.matches(&value.to_string()) => Some(true),
            _ if secret::is_masked(value) => None,
            Self::Glob(_) => Some(false),
            Self::Equals(wanted) => equals(value, wanted, is_flag),
            Self::Compares(passing, bound) => Some(passing.contains(&order(&value.to_string(), bound)?)),
        }
    }
}

fn equals(value: &Node, wanted: &str, is_flag: bool) -> Option<bool> {
    if is_flag && let Some(wanted) = flag::truth(&Node::text(wanted)) {
        return Some(flag::truth(value)? == wanted);
    }
    // `true` and `false` match every spelling of a boolean. `yes` matches itself and a real boolean.
    if let Ok(wanted) = wanted.to_lowercase().parse::<bool>() {
        return Some(flag::boolean_word(&value.to_string()) == Some(wanted));
    }
    Some(match value.value {
        Value::Bool(truth) => flag::boolean_word(wanted) == Some(truth),
        Value::Float(number) => wanted.parse() == Ok(number),
        _ => value.to_string() == wanted,
    })
}

/// As dates, as numbers, or as versions: whichever both are.
fn order(value: &str, bound: &str) -> Option<Ordering> {
    if let (Ok(value), Ok(bound)) = (date::parse(value, None), date::parse(bound, None)) {
        let is_within_bound = (bound.start()..=bound.end()).contains(&value.start());
        return Some(if is_within_bound { Ordering::Equal } else { value.start().cmp(&bound.start()) });
    }
    if let (Ok(value), Ok(bound)) = (value.parse::<f64>(), bound.parse::<f64>()) {
        return value.partial_cmp(&bound);
    }
    Some(version(value)?.cmp(&version(bound)?))
}

/// The numbers in `v1.10.0-3`, less the zeros at the end.
fn version(text: &str) -> Option<Vec<u64>> {
    let text = text.trim_start_matches('v');
    let is_dotted_or_plain = text.contains('.') || text.bytes().all(|byte| byte.is_ascii_digit());
    if !text.starts_with(|first: char| first.is_ascii_digit()) || !is_dotted_or_plain {
        return None;
    }
    let runs = text.split(|character: char| !character.is_ascii_digit()).filter(|digits| !digits.is_empty());
    let mut numbers: Vec<u64> = runs.map(|digits| digits.parse().ok()).collect::<Option<_>>()?;
    while numbers.last() == Some(&0) {
        numbers.pop();
    }
    Some(numbers)
}

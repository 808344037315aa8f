//! Choosing hosts by their facts. A question about what is unknown has no answer, and nor has its negation.

mod parse;

use std::cmp::Ordering;

use glob::Pattern;

pub use parse::parse;

use crate::exemption::flag::{self, Name};
use crate::exemption::{Judgement, Verdict};
use crate::host::Host;
use crate::parse::date;
use crate::policy::Policy;
use crate::value::{Node, Value, is_within};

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
    Key(String),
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
    pub judgement: Judgement,
    pub policy: &'a Policy,
    pub facts: Node,
}

/// What is at a key.
pub enum Found<'a> {
    Value(&'a Node),
    Nothing,
    Unknown,
}

impl Candidate<'_> {
    pub fn has(&self, exclusion: &Exclusion) -> bool {
        match exclusion {
            Exclusion::Group(group) => self.host.groups.contains(group),
            Exclusion::Key(key) => matches!(self.find(key), Found::Value(_)),
        }
    }

    pub fn find(&self, key: &str) -> Found<'_> {
        let key = key.strip_prefix("ansible_local.").unwrap_or(key);
        match (&self.host.snapshot, self.facts.dig(key)) {
            _ if self
                .judgement
                .doubts
                .iter()
                .any(|doubt| doubt.kind.hides_a_value() && is_within(key, &doubt.key)) =>
            {
                Found::Unknown
            }
            (Ok(_), Some(value)) => Found::Value(value),
            (Ok(snapshot), None) if !snapshot.may_hide(key) => Found::Nothing,
            _ => Found::Unknown,
        }
    }
}

/// `decisive` if any answer is; otherwise unknown if any is.
fn combine(answers: impl Iterator<Item = Option<bool>>, decisive: bool) -> Option<bool> {
    let answers: Vec<Option<bool>> = answers.collect();
    if answers.contains(&Some(decisive)) {
        Some(decisive)
    } else {
        (!answers.contains(&None)).then_some(!decisive)
    }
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

    /// None where the answer depends on something unknown.
    pub fn matches(&self, candidate: &Candidate) -> Option<bool> {
        let host = candidate.host;
        match self {
            Self::Any(queries) => combine(queries.iter().map(|query| query.matches(candidate)), true),
            Self::All(queries) => combine(queries.iter().map(|query| query.matches(candidate)), false),
            Self::Not(query) => query.matches(candidate).map(|answer| !answer),
            Self::Term(Subject::Host, test) => test.passes(&Node::text(&host.name), false),
            Self::Term(Subject::Group, test) => {
                let groups = host.groups.iter().map(String::as_str).chain(["all"]);
                // Every host of an inventory is in a group, if only `ungrouped`. With none, they are not known.
                combine(groups.map(|group| test.passes(&Node::text(group), false)), true)
                    .filter(|found| *found || !host.groups.is_empty())
            }
            Self::Term(Subject::Verdict, test) => test
                .passes(&Node::text(candidate.judgement.verdict.name()), false)
                .filter(|passes| *passes || candidate.judgement.verdict != Verdict::Unknown),
            Self::Term(Subject::Key(key), test) => {
                let is_flag =
                    flag::classify(key.rsplit('.').next().unwrap_or(key), candidate.policy) == Name::Flag;
                match candidate.find(key) {
                    Found::Value(value) => test.passes(value, is_flag),
                    // A misspelt flag is missing under its right name.
                    Found::Nothing => {
                        (!is_flag || candidate.judgement.verdict != Verdict::Unknown).then_some(false)
                    }
                    Found::Unknown => None,
                }
            }
        }
    }
}

impl Test {
    fn passes(&self, value: &Node, is_flag: bool) -> Option<bool> {
        let text = value.to_string();
        match self {
            Self::Glob(pattern) if pattern.as_str() == "*" => Some(true),
            _ if value.is_list() => combine(value.items().iter().map(|item| self.passes(item, false)), true),
            _ if value.is_map() => Some(false),
            Self::Glob(pattern) => Some(pattern.matches(&text)),
            Self::Equals(wanted) => match (flag::truth(&Node::text(wanted)), &value.value) {
                (Some(wanted), _) if is_flag => flag::truth(value).map(|truth| truth == wanted),
                (Some(truth), _) if wanted.eq_ignore_ascii_case(&truth.to_string()) => {
                    Some(flag::boolean_word(&text) == Some(truth))
                }
                (_, Value::Bool(truth)) => Some(flag::boolean_word(wanted) == Some(*truth)),
                (_, Value::Float(number)) => Some(wanted.parse() == Ok(*number)),
                _ => Some(text == *wanted),
            },
            Self::Compares(passing, bound) => order(&text, bound).map(|ordering| passing.contains(&ordering)),
        }
    }
}

/// As dates, as numbers, or as versions: whichever both are.
fn order(value: &str, bound: &str) -> Option<Ordering> {
    if let (Ok(value), Ok(bound)) = (date::parse(value, None), date::parse(bound, None)) {
        let same = bound.start() <= value.start() && value.start() <= bound.end();
        return Some(if same { Ordering::Equal } else { value.start().cmp(&bound.start()) });
    } else if let (Ok(value), Ok(bound)) = (value.parse::<f64>(), bound.parse::<f64>()) {
        return value.partial_cmp(&bound);
    }
    let version = |text: &str| {
        let text = Some(text.trim_start_matches('v'))
            .filter(|text| text.starts_with(|first: char| first.is_ascii_digit()))?;
        let numbers =
            text.split(|character: char| !character.is_ascii_digit()).filter(|digits| !digits.is_empty());
        let mut numbers = numbers.map(|digits| digits.parse::<u64>().ok()).collect::<Option<Vec<_>>>()?;
        while numbers.pop_if(|last| *last == 0).is_some() {}
        Some(numbers).filter(|_| text.contains('.') || text.bytes().all(|byte| byte.is_ascii_digit()))
    };
    Some(version(value)?.cmp(&version(bound)?))
}

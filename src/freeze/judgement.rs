//! The one evaluator of exemptions. The guard, the register and every rule use its judgement.

use jiff::Timestamp;
use serde::Serialize;

use super::scan::{self, Doubt};
use super::ticket::{TicketState, Tickets};
use super::{flag, misnamed};
use crate::facts::snapshot::{Fact, Origin, Snapshot};
use crate::parse::date::{self, Moment};
use crate::parse::time;
use crate::parse::value::{Entry, Span};
use crate::policy::field::Field;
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

/// Worst first.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum State {
    Expired,
    Stale,
    Active,
}

impl State {
    pub const ALL: [Self; 3] = [Self::Expired, Self::Stale, Self::Active];

    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A field as it was written.
#[derive(Clone, Debug)]
pub struct Written {
    pub field: Field,
    pub text: String,
    pub span: Span,
}

/// What shows how old an exemption is.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum AgeFrom {
    Since,
    Mtime,
    Survey,
}

#[derive(Clone, Debug)]
pub struct Exemption {
    /// An index into the snapshot's facts.
    pub fact: usize,
    pub path: String,
    /// The path of its flag.
    pub key: String,
    pub flag_span: Span,
    pub fields: Vec<Written>,
    pub start: Option<(Timestamp, AgeFrom)>,
    /// None if it has no expiry.
    pub expiry: Option<Result<Moment, date::Error>>,
    pub too_old: bool,
    /// None unless tickets were given and it names one.
    pub ticket_state: Option<TicketState>,
    pub state: State,
}

/// Why a host's facts cannot show that it is clear.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub path: String,
    pub message: String,
}

#[derive(Debug)]
pub struct Judgement {
    pub verdict: Verdict,
    pub exemptions: Vec<Exemption>,
    pub doubts: Vec<Doubt>,
    pub problems: Vec<Problem>,
}

/// What a judgement depends on, besides the host's facts and its policy.
#[derive(Clone, Copy)]
pub struct Occasion<'a> {
    pub now: Timestamp,
    pub tickets: Option<&'a Tickets>,
}

impl Exemption {
    pub fn written(&self, field: Field) -> Option<&Written> {
        self.fields.iter().find(|written| written.field == field)
    }

    pub fn text(&self, field: Field) -> Option<&str> {
        self.written(field).map(|written| written.text.as_str())
    }

    pub fn expires(&self) -> Option<Moment> {
        self.expiry?.ok()
    }

    /// `the freeze under CHG0004417`
    pub fn title(&self) -> String {
        match self.text(Field::Ticket) {
            Some(ticket) => format!("the freeze under {}", crate::parse::text::brief(ticket)),
            None => format!("the freeze `{}`", self.key),
        }
    }
}

impl Judgement {
    pub fn unknown(message: String) -> Self {
        Self {
            verdict: Verdict::Unknown,
            exemptions: Vec::new(),
            doubts: Vec::new(),
            problems: vec![Problem { path: String::new(), message }],
        }
    }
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

pub fn judge(snapshot: &Snapshot, policy: &Policy, occasion: Occasion) -> Judgement {
    let (mut exemptions, mut doubts, mut problems) = (Vec::new(), Vec::new(), Vec::new());
    for directory in &snapshot.directories {
        problems.extend(
            directory.listing.problem().map(|message| Problem { path: directory.path.to_string(), message }),
        );
    }
    for (index, fact) in snapshot.facts.iter().enumerate().filter(|(_, fact)| in_scope(fact, policy)) {
        let mut problem = |message| problems.push(Problem { path: snapshot.path(fact), message });
        if let Some(fault) = &fact.fault {
            problem(fault.cause.to_string());
        } else if fact.file.is_ignored() {
            if misnamed::looks_like_a_freeze(fact, policy) {
                problem("it looks like a freeze, but a file of that name is not read".into());
            }
        } else {
            let found = scan::scan(index, fact, snapshot.origin, policy);
            found.doubts.iter().for_each(|doubt| problem(doubt.message()));
            doubts.extend(found.doubts);
            exemptions.extend(
                found.flags.into_iter().map(|flag| evaluate(index, flag, snapshot, policy, occasion)),
            );
        }
    }
    // A slip in the scope would otherwise turn the guard off.
    for wanted in
        policy.facts.iter().filter(|wanted| snapshot.facts.iter().all(|fact| !is_named(fact, wanted)))
    {
        let holder = || {
            let has_it = |(index, fact): &(usize, &Fact)| {
                let flags = scan::scan(*index, fact, snapshot.origin, policy).flags;
                flags.iter().any(|flag| format!(".{}.", flag.key).contains(&format!(".{wanted}.")))
            };
            snapshot.facts.iter().enumerate().find(has_it).map(|(_, fact)| fact.file.stem())
        };
        let stems = snapshot.facts.iter().map(|fact| fact.file.stem());
        if let Some(near) = crate::parse::text::near_match(wanted, stems).or_else(holder) {
            let message = format!("there is no fact `{wanted}` to judge by, but there is `{near}`");
            problems.push(Problem { path: String::new(), message });
        }
    }
    let verdict = match exemptions.iter().map(|exemption| exemption.state).max() {
        Some(State::Active) => Verdict::Frozen,
        _ if !problems.is_empty() => Verdict::Unknown,
        Some(_) => Verdict::Stale,
        None => Verdict::Clear,
    };
    Judgement { verdict, exemptions, doubts, problems }
}

pub fn is_named(fact: &Fact, wanted: &str) -> bool {
    fact.file.is_named(wanted) || fact.top_level().any(|(key, _)| key == wanted)
}

pub fn in_scope(fact: &Fact, policy: &Policy) -> bool {
    policy.facts.is_empty() || policy.facts.iter().any(|wanted| is_named(fact, wanted))
}

fn evaluate(
    index: usize,
    flag: scan::TrueFlag,
    snapshot: &Snapshot,
    policy: &Policy,
    occasion: Occasion,
) -> Exemption {
    let fact = &snapshot.facts[index];
    let read = |written: &Written| date::parse(&written.text, policy.date_order);
    let mut fields: Vec<Written> =
        flag.beside.iter().filter_map(|entry| written(entry, flag.name, policy)).collect();
    // Of several expiries, one that cannot be read counts first, then the earliest.
    fields.sort_by_cached_key(|written| {
        (written.field == Field::Expires).then(|| read(written).ok().map(Moment::end))
    });
    let field = |wanted| fields.iter().find(|written| written.field == wanted);

    let since =
        field(Field::Since).and_then(|since| read(since).ok()).map(|since| (since.start(), AgeFrom::Since));
    let is_deployed_data = snapshot.origin != Origin::Repository && fact.file.script.is_none();
    let mtime = fact.file.stat.as_ref().filter(|_| is_deployed_data).map(|stat| (stat.mtime, AgeFrom::Mtime));
    let surveyed = snapshot
        .true_since
        .get(&flag.key)
        .copied()
        .or(snapshot.observed)
        .map(|first| (first, AgeFrom::Survey));
    let start = [since, mtime, surveyed].into_iter().flatten().min();

    let expiry = field(Field::Expires).map(read);
    let too_old = start.is_some_and(|(start, _)| occasion.now > time::after(start, policy.max_age));
    let ticket_state =
        occasion.tickets.zip(field(Field::Ticket)).map(|(tickets, ticket)| tickets.state(&ticket.text));
    let state = match expiry {
        Some(Ok(expires)) if occasion.now > expires.end() => State::Expired,
        Some(Err(_)) => State::Stale,
        _ if too_old || ticket_state.as_ref().is_some_and(TicketState::is_closed) => State::Stale,
        _ => State::Active,
    };
    let path = snapshot.path(fact);
    Exemption {
        fact: index,
        path,
        key: flag.key,
        flag_span: flag.span,
        fields,
        start,
        expiry,
        too_old,
        ticket_state,
        state,
    }
}

/// None if the entry is no field, or holds nothing.
fn written(entry: &Entry, flag: &str, policy: &Policy) -> Option<Written> {
    let field = flag::field(&entry.key, flag, policy)?;
    let text = match entry.node.items() {
        items if field == Field::Ticket && entry.node.is_list() => {
            items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
        }
        _ if entry.node.is_null() => return None,
        _ => entry.node.to_string().trim().to_owned(),
    };
    let placeholder = ["tbd", "tba", "todo", "n/a", "none", "null", "-", "?", "false", "true"]
        .iter()
        .any(|word| text.eq_ignore_ascii_case(word));
    let is_date = matches!(field, Field::Since | Field::Expires);
    (!text.is_empty() && (is_date || !placeholder)).then_some(Written { field, text, span: entry.node.span })
}

//! One freeze, judged at one time.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::terms::Terms;
use super::ticket::{Ticket, Tickets};
use crate::freeze::recognise::doubt::Doubt;
use crate::freeze::recognise::record::{Record, Source, Written};
use crate::parse::date::{self, Moment};
use crate::parse::text::brief;
use crate::parse::time;
use crate::policy::action::Action;
use crate::policy::field::Field;
use crate::policy::settings::Policy;

/// Worst first.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum State {
    Expired,
    Stale,
    Active,
    /// Not in force now.
    Scheduled,
}

/// What shows how old an exemption is.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AgeFrom {
    Starts,
    Since,
    InForceSince,
    Mtime,
    Journal,
    Survey,
}

/// What a judgement depends on, besides the host and its policy.
#[derive(Clone, Copy)]
pub struct JudgedAt<'a> {
    pub now: Timestamp,
    pub tickets: Option<&'a Tickets>,
}

#[derive(Clone, Debug)]
pub struct Exemption {
    pub record: Record,
    /// Its file, or the name of its source.
    pub path: String,
    /// The defaults, if they cannot be read.
    pub terms: Terms,
    pub start: Option<(Timestamp, AgeFrom)>,
    /// None if it has no expiry.
    pub expiry: Option<Result<Moment, date::Error>>,
    pub too_old: bool,
    /// None unless tickets were given and it names one.
    pub ticket: Option<Ticket>,
    pub state: State,
    /// Whether only `-i` shows it, so that its host's survey says nothing of its age.
    pub is_unsurveyed: bool,
    /// Only a timeline shows these: the latest that it can have begun under this ticket, and who wrote its terms.
    pub began_by: Option<Timestamp>,
    pub written_by: Vec<String>,
}

impl State {
    pub const ALL: [Self; 4] = [Self::Expired, Self::Stale, Self::Active, Self::Scheduled];

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_overdue(self) -> bool {
        matches!(self, Self::Expired | Self::Stale)
    }
}

impl Exemption {
    /// `seen` is the earliest time at which its file or a survey shows it. A doubt comes back if its terms
    /// cannot be read.
    pub fn judge(
        mut record: Record,
        path: String,
        seen: Option<(Timestamp, AgeFrom)>,
        policy: &Policy,
        judged_at: JudgedAt,
    ) -> (Self, Option<Doubt>) {
        let read = |written: &Written| date::parse(&written.text, policy.date_order);
        // Of several expiries, one that cannot be read counts first, then the earliest.
        record.fields.sort_by_cached_key(|written| {
            (written.field == Field::Expires).then(|| read(written).ok().map(Moment::end))
        });
        let expiry = record.written(Field::Expires).map(read);
        let (terms, doubt) = match Terms::read(&record, expiry.and_then(Result::ok), policy.date_order) {
            Ok(terms) => (terms, None),
            Err(doubt) => (Terms::default(), Some(doubt)),
        };

        let start = start_of(&record, &terms, seen, policy);
        // The calendar is reviewed with the policy, and ends by itself.
        let is_reviewed = record.source == Source::Calendar;
        let too_old = !is_reviewed
            && start.is_some_and(|(start, _)| judged_at.now > time::after(start, policy.max_age));
        let tickets = judged_at.tickets.filter(|_| !is_reviewed);
        let ticket = tickets.zip(record.text(Field::Ticket)).map(|(tickets, id)| tickets.find(id));

        let state = match expiry {
            _ if doubt.is_some() => State::Stale,
            Some(Ok(expires)) if judged_at.now > expires.end() => State::Expired,
            Some(Err(_)) => State::Stale,
            _ if !terms.is_in_force(judged_at.now) => State::Scheduled,
            _ if too_old || ticket.as_ref().is_some_and(|ticket| ticket.state.is_void()) => State::Stale,
            _ => State::Active,
        };
        let (is_unsurveyed, began_by, written_by) = Default::default();
        (
            Self {
                record,
                path,
                terms,
                start,
                expiry,
                too_old,
                ticket,
                state,
                is_unsurveyed,
                began_by,
                written_by,
            },
            doubt,
        )
    }

    /// Whether it stands in the way of one of these actions or, with none, of anything.
    pub fn blocks(&self, actions: &[Action]) -> bool {
        self.state != State::Scheduled && !self.has_ended() && Action::overlap(&self.terms.only, actions)
    }

    pub fn has_ended(&self) -> bool {
        self.record.ends_by_itself && self.state == State::Expired
    }

    pub fn key(&self) -> &str {
        &self.record.key
    }

    pub fn text(&self, field: Field) -> Option<&str> {
        self.record.text(field)
    }

    pub fn expires(&self) -> Option<Moment> {
        self.expiry?.ok()
    }

    /// As it is written, if it cannot be read.
    pub fn expiry_in_words(&self) -> Option<String> {
        self.expires()
            .map(|expires| expires.to_string())
            .or_else(|| self.text(Field::Expires).map(String::from))
    }

    /// `the freeze under CHG0004417`
    pub fn title(&self) -> String {
        match self.text(Field::Ticket) {
            Some(ticket) => format!("the freeze under {}", brief(ticket)),
            None => format!("the freeze `{}`", self.key()),
        }
    }

    /// `only reboot, from 2027-01-08`, or nothing for a freeze of every change at all times.
    pub fn limits(&self) -> Vec<String> {
        let words = [
            (Field::Only, "only"),
            (Field::Starts, "from"),
            (Field::During, "during"),
            (Field::Except, "except"),
        ];
        words
            .into_iter()
            .filter_map(|(field, word)| Some(format!("{word} {}", brief(self.text(field)?))))
            .collect()
    }

    /// `CHG0004417 (disk move), until 2027-01-08, owner storage`
    pub fn describe(&self) -> String {
        let name = match (self.text(Field::Ticket), self.record.source) {
            (Some(ticket), _) => brief(ticket).into_owned(),
            (None, Source::Calendar) => "the calendar".into(),
            (None, _) => format!("`{}`, with no ticket", brief(self.key())),
        };
        let mut parts = vec![format!("{name} ({})", self.text(Field::Reason).unwrap_or("no reason given"))];
        parts.push(match (self.state, self.expiry) {
            (State::Expired, Some(Ok(expires))) => format!("expired on {expires}"),
            (_, Some(Err(_))) => "with an expiry that cannot be read".into(),
            _ if self.too_old => "older than the policy allows".into(),
            (_, Some(Ok(expires))) => format!("until {expires}"),
            (_, None) => "with no expiry".into(),
        });
        parts.extend(self.limits());
        parts.extend(self.text(Field::Owner).map(|owner| format!("owner {owner}")));
        if self.record.source == Source::Inventory {
            parts.push("in the inventory".into());
        }
        parts.join(", ")
    }
}

/// When its age counts from.
fn start_of(
    record: &Record,
    terms: &Terms,
    seen: Option<(Timestamp, AgeFrom)>,
    policy: &Policy,
) -> Option<(Timestamp, AgeFrom)> {
    let written = |field, from| Some((date::earliest(record.text(field)?, policy.date_order)?, from));
    let own = match terms.starts {
        Some(starts) => Some((starts.start(), AgeFrom::Starts)),
        None => written(Field::Since, AgeFrom::Since).into_iter().chain(seen).min(),
    };
    own.into_iter().chain(written(Field::InForceSince, AgeFrom::InForceSince)).min()
}

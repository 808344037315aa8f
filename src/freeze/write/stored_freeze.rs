//! One record of `exception.fact`: a flag, its terms, and the keys that the site has put beside them.

use jiff::Timestamp;

use crate::freeze::judge::exemption::{Exemption, JudgedAt};
use crate::freeze::judge::{handover, ticket};
use crate::freeze::recognise::fields::{self, Fields};
use crate::freeze::recognise::layout::{FIRST, FIRST_FLAG, FLAG, STAND_IN, STEM};
use crate::freeze::recognise::record::{Record, Source, Written};
use crate::freeze::recognise::{self, flag};
use crate::parse::secret::masked_prose;
use crate::parse::text::squeeze;
use crate::parse::value::{Entry, KeyPath, Node, Span, Value};
use crate::policy::field::Field;
use crate::policy::settings::Policy;

/// The length that the module last applied, so that it applies each only once.
const APPLIED_LENGTH: &str = "for";

/// What a key of the record is. Only the site's keys outlive the freeze.
#[derive(Clone, Copy, Eq, PartialEq)]
enum Part {
    Flag,
    Term(Field),
    AppliedLength,
    SiteKey,
}

#[derive(Clone)]
pub struct StoredFreeze<'a> {
    mapping: Node,
    policy: &'a Policy,
}

impl<'a> StoredFreeze<'a> {
    pub fn new(mapping: Node, policy: &'a Policy) -> Self {
        Self { mapping, policy }
    }

    pub fn empty(policy: &'a Policy) -> Self {
        Self::new(Node::map([]), policy)
    }

    pub fn stand_in(policy: &'a Policy) -> Self {
        Self::new(Node::map([FLAG, STAND_IN].map(|key| Entry::new(key, Value::Bool(true)))), policy)
    }

    pub fn to_node(&self) -> Node {
        self.mapping.clone()
    }

    /// Its terms and its age, as the guard would read them if its flag were true.
    pub fn judge(&self, now: Timestamp) -> Exemption {
        let fields = Fields::new(self.mapping.entries(), self.policy).of(FLAG);
        let record = Record::new(Source::Host(0), FIRST_FLAG.into(), Span::default(), fields);
        Exemption::judge(record, String::new(), None, self.policy, JudgedAt { now, tickets: None }).0
    }

    /// While its terms are being revised, the old expiry may lie before the new `starts`, which makes neither count.
    pub fn judge_without_expiry(&self, now: Timestamp) -> Exemption {
        self.with_only(|part| part != Part::Term(Field::Expires)).judge(now)
    }

    pub fn text(&self, field: Field) -> Option<String> {
        self.values(Part::Term(field))
            .find_map(|value| Written::new(field, value))
            .map(|written| written.text)
    }

    /// Writes the field under its own name, in place of any other spelling. None removes it.
    pub fn set(&mut self, field: Field, value: Option<Node>) {
        self.put(Part::Term(field), field.name(), value);
    }

    pub fn set_text(&mut self, field: Field, text: impl ToString) {
        self.set(field, Some(Node::text(text.to_string())));
    }

    pub fn set_flag(&mut self, is_frozen: bool) {
        self.put(Part::Flag, FLAG, Some(Value::Bool(is_frozen).into()));
    }

    pub fn applied_length(&self) -> Option<&str> {
        self.values(Part::AppliedLength).find_map(Node::as_str)
    }

    pub fn set_applied_length(&mut self, length: Option<&str>) {
        self.put(Part::AppliedLength, APPLIED_LENGTH, length.map(Node::text));
    }

    pub fn is_frozen(&self) -> bool {
        self.values(Part::Flag).next().and_then(flag::truth) == Some(true)
    }

    /// Whether a command can lift it: its flag is true or unclear, or it lacks its flag.
    pub fn is_standing(&self) -> bool {
        match self.values(Part::Flag).next() {
            Some(value) => value.is_scalar() && flag::truth(value) != Some(false),
            None => self.holds_anything(),
        }
    }

    /// `none` names a freeze that has no ticket.
    pub fn has_ticket(&self, wanted: &str) -> bool {
        match self.text(Field::Ticket) {
            Some(own) => ticket::is_same(&own, wanted),
            None => wanted.eq_ignore_ascii_case("none") || wanted == handover::name_for(None),
        }
    }

    pub fn takes_over_from(&self, ticket: &str) -> bool {
        self.text(Field::TakesOverFrom).is_some_and(|old| ticket::is_same(&old, ticket))
    }

    /// Another flag in the mapping is another freeze, and needs the terms after this one is lifted.
    pub fn holds_anything(&self) -> bool {
        let path = KeyPath::Key(&KeyPath::Key(&KeyPath::Root, STEM), FIRST);
        recognise::in_value(STEM, &path, &self.mapping, self.policy).holds_anything(Timestamp::MAX)
    }

    pub fn has_terms(&self) -> bool {
        self.mapping.entries().iter().any(|entry| matches!(self.part_of(&entry.key), Part::Term(_)))
    }

    pub fn without_terms(&self) -> Self {
        self.with_only(|part| matches!(part, Part::Flag | Part::SiteKey))
    }

    pub fn without_site_keys(&self) -> Self {
        self.with_only(|part| part != Part::SiteKey)
    }

    /// Plays read the site's keys by their path, so they stay in `change_control` whichever freeze is there.
    pub fn adopt_site_keys(&mut self, vacated: &Self) {
        for entry in vacated.with_only(|part| part == Part::SiteKey).mapping.into_entries() {
            if self.mapping.get(&entry.key).is_none() {
                self.mapping.set(&entry.key, entry.node);
            }
        }
    }

    /// `CHG0004417 (disk move), until 2027-01-08`
    pub fn describe(&self) -> String {
        let ticket = self.text(Field::Ticket).unwrap_or_else(|| "none".into());
        let reason = self.text(Field::Reason).unwrap_or_else(|| "no reason given".into());
        let until = self.text(Field::Expires).map(|expires| format!(", until {expires}"));
        format!("{} ({}){}", masked_prose(&ticket), masked_prose(&reason), until.unwrap_or_default())
    }

    /// `until 2027-01-08, only reboot`
    pub fn terms_in_words(&self) -> String {
        let words = [
            (Field::Expires, "until"),
            (Field::Starts, "starts"),
            (Field::Only, "only"),
            (Field::During, "during"),
            (Field::Except, "except"),
            (Field::TakesOverFrom, "takes over from"),
        ];
        let terms =
            words.into_iter().filter_map(|(field, word)| Some(format!("{word} {}", self.text(field)?)));
        terms.collect::<Vec<_>>().join(", ")
    }

    fn part_of(&self, key: &str) -> Part {
        match fields::shared_field(key, self.policy) {
            _ if squeeze(key) == FLAG => Part::Flag,
            Some(field) => Part::Term(field),
            None if key == APPLIED_LENGTH => Part::AppliedLength,
            None => Part::SiteKey,
        }
    }

    fn values(&self, part: Part) -> impl Iterator<Item = &Node> {
        let entries = self.mapping.entries().iter();
        entries.filter(move |entry| self.part_of(&entry.key) == part).map(|entry| &entry.node)
    }

    fn with_only(&self, keeps: impl Fn(Part) -> bool) -> Self {
        let kept = self.mapping.entries().iter().filter(|entry| keeps(self.part_of(&entry.key)));
        Self::new(Node::map(kept.cloned()), self.policy)
    }

    fn put(&mut self, part: Part, name: &str, value: Option<Node>) {
        let stays = |entry: &&Entry| self.part_of(&entry.key) != part || entry.key == name && value.is_some();
        self.mapping = Node::map(self.mapping.entries().iter().filter(stays).cloned());
        if let Some(value) = value {
            self.mapping.set(name, value);
        }
    }
}

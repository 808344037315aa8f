//! The freezes in `exception.fact`: one in `change_control`, and the rest in `other_freezes`.

use anyhow::{Context, Result, bail};
use jiff::Timestamp;

use crate::facts::cause::FaultKind;
use crate::facts::snapshot::Fact;
use crate::freeze::judge::ticket;
use crate::freeze::recognise;
use crate::freeze::recognise::layout::{FIRST, FLAG, NAME, OTHERS, STAND_IN, STEM, has_stand_in};
use crate::freeze::recognise::record::Written;
use crate::freeze::recognise::{Found, fields, flag};
use crate::parse::fact::Syntax;
use crate::parse::text::squeeze;
use crate::parse::value::{KeyPath, Node, Value};
use crate::parse::{date, ini};
use crate::policy::field::Field;
use crate::policy::settings::Policy;

pub struct ExceptionFile<'a> {
    root: Node,
    /// `change_control`, then each of `other_freezes`.
    pub slots: Vec<Slot<'a>>,
    pub had_stand_in: bool,
    policy: &'a Policy,
}

/// A mapping that holds one freeze, or did.
#[derive(Clone)]
pub struct Slot<'a> {
    pub mapping: Node,
    policy: &'a Policy,
}

impl<'a> ExceptionFile<'a> {
    /// Refuses a file that writing back would damage.
    pub fn open(fact: Option<&Fact>, policy: &'a Policy) -> Result<Self> {
        let root = fact.map_or_else(|| Ok(Node::map([])), editable)?;
        let mut first = root.get(FIRST).cloned().unwrap_or_else(|| Node::map([]));
        let others = root.get(OTHERS).filter(|others| !others.is_null());
        let is_bare = first.entries().iter().all(|entry| fields::shared_field(&entry.key, policy).is_none());
        let had_stand_in = has_stand_in(&root) && is_bare;
        first.take(STAND_IN);
        if had_stand_in {
            first.set(FLAG, Value::Bool(false).into());
        }
        if !first.is_map() {
            bail!("its `{FIRST}` is not a mapping");
        }
        if others.is_some_and(|others| !others.is_list() || !others.items().iter().all(Node::is_map)) {
            bail!("its `{OTHERS}` is not a list of mappings");
        }
        let mappings = std::iter::once(first).chain(others.into_iter().flat_map(Node::items).cloned());
        Ok(Self {
            slots: mappings.map(|mapping| Slot { mapping, policy }).collect(),
            had_stand_in,
            root,
            policy,
        })
    }

    /// The slots whose freeze a command can lift.
    pub fn standing(&self) -> Vec<usize> {
        (0..self.slots.len()).filter(|index| self.slots[*index].is_standing()).collect()
    }

    /// `none` names a freeze that has no ticket.
    pub fn under(&self, wanted: &str) -> Vec<usize> {
        let is_wanted = |index: &usize| match self.slots[*index].text(Field::Ticket) {
            Some(ticket) => ticket::is_same(&ticket, wanted),
            None => wanted.eq_ignore_ascii_case("none"),
        };
        self.standing().into_iter().filter(is_wanted).collect()
    }

    pub fn add(&mut self) -> usize {
        self.slots.push(Slot { mapping: Node::map([]), policy: self.policy });
        self.slots.len() - 1
    }

    /// `indexes` are in rising order.
    pub fn lift(&mut self, indexes: &[usize]) {
        for &index in indexes.iter().rev() {
            let slot = &mut self.slots[index];
            slot.set_flag(false);
            // Another flag in the mapping is another freeze, and still needs the fields.
            if slot.holds_anything() {
                continue;
            }
            if index == 0 {
                slot.drop_fields();
            } else {
                self.slots.remove(index);
            }
        }
    }

    /// Rewriting the file resets its mtime, which is all that shows the age of a freeze with no `since`.
    pub fn pin_ages(&mut self, mtime: Timestamp, now: Timestamp) {
        let is_after_mtime = |since: Timestamp| since <= now && mtime.duration_until(since).as_secs() > 60;
        for slot in self.slots.iter_mut().filter(|slot| slot.is_standing()) {
            let since = slot.text(Field::Since).map(|since| date::earliest(&since, slot.policy.date_order));
            if since.is_none_or(|since| since.is_some_and(is_after_mtime)) {
                slot.set(Field::Since, Some(Node::text(mtime.min(now).to_string())));
            }
        }
    }

    /// Puts a true freeze in `change_control` while there is any, since that is all that many plays read.
    pub fn settle(&mut self) {
        match self.slots.iter().position(Slot::is_frozen) {
            Some(0) => {}
            Some(index) => self.promote(index),
            None if self.holds_anything() => {
                let stand_in = self.add();
                self.slots[stand_in].set_flag(true);
                self.slots[stand_in].mapping.set(STAND_IN, Value::Bool(true).into());
                self.promote(stand_in);
            }
            None => {}
        }
    }

    pub fn holds_anything(&self) -> bool {
        !recognise::in_value(STEM, &KeyPath::Key(&KeyPath::Root, STEM), &self.to_node(), self.policy)
            .is_empty()
    }

    fn promote(&mut self, index: usize) {
        let mut promoted = self.slots.remove(index);
        if !self.slots[0].holds_anything() {
            let mut vacant = self.slots.remove(0);
            vacant.drop_fields();
            for entry in vacant.mapping.into_entries().into_iter().filter(|entry| squeeze(&entry.key) != FLAG)
            {
                if promoted.mapping.get(&entry.key).is_none() {
                    promoted.mapping.set(&entry.key, entry.node);
                }
            }
        }
        self.slots.insert(0, promoted);
    }

    /// The key path of the record in this slot.
    pub fn key_of(index: usize) -> String {
        match index.checked_sub(1) {
            None => format!("{STEM}.{FIRST}"),
            Some(other) => format!("{STEM}.{OTHERS}.{other}"),
        }
    }

    pub fn first(&self) -> Node {
        self.slots[0].mapping.clone()
    }

    pub fn others(&self) -> Node {
        Value::List(self.slots[1..].iter().map(|slot| slot.mapping.clone()).collect()).into()
    }

    pub fn to_text(&self) -> String {
        self.to_node().to_pretty_json() + "\n"
    }

    fn to_node(&self) -> Node {
        let mut root = self.root.clone();
        root.set(FIRST, self.first());
        if self.slots.len() > 1 {
            root.set(OTHERS, self.others());
        } else {
            root.take(OTHERS);
        }
        root
    }
}

impl Slot<'_> {
    pub fn text(&self, field: Field) -> Option<String> {
        let mut written =
            self.mapping.entries().iter().filter(|entry| self.field_of(&entry.key) == Some(field));
        written.find_map(|entry| Written::new(field, &entry.node)).map(|written| written.text)
    }

    /// Writes the field under its own name, in place of any other spelling. None removes it.
    pub fn set(&mut self, field: Field, value: Option<Node>) {
        let (policy, kept) = (self.policy, value.as_ref().map(|_| field.name()));
        self.retain(|key| Some(key) == kept || fields::shared_field(key, policy) != Some(field));
        if let Some(value) = value {
            self.mapping.set(field.name(), value);
        }
    }

    pub fn set_flag(&mut self, is_frozen: bool) {
        self.retain(|key| key == FLAG || squeeze(key) != FLAG);
        self.mapping.set(FLAG, Value::Bool(is_frozen).into());
    }

    /// `CHG0004417 (disk move), until 2027-01-08`
    pub fn describe(&self) -> String {
        let ticket = self.text(Field::Ticket).unwrap_or_else(|| "none".into());
        let reason = self.text(Field::Reason).unwrap_or_else(|| "no reason given".into());
        let until = self.text(Field::Expires).map(|expires| format!(", until {expires}"));
        format!("{ticket} ({reason}){}", until.unwrap_or_default())
    }

    /// `until 2027-01-08, only reboot`
    pub fn terms_in_words(&self) -> String {
        let fields = [Field::Expires, Field::Starts, Field::Only, Field::During, Field::Except];
        let word = |field: Field| if field == Field::Expires { "until" } else { field.name() };
        let terms =
            fields.into_iter().filter_map(|field| Some(format!("{} {}", word(field), self.text(field)?)));
        terms.collect::<Vec<_>>().join(", ")
    }

    fn flag(&self) -> Option<&Node> {
        self.mapping.entries().iter().find(|entry| squeeze(&entry.key) == FLAG).map(|entry| &entry.node)
    }

    fn is_frozen(&self) -> bool {
        self.flag().and_then(flag::truth) == Some(true)
    }

    /// A flag that is true or unclear, or a record that lacks its flag.
    fn is_standing(&self) -> bool {
        match self.flag() {
            Some(value) => value.is_scalar() && flag::truth(value) != Some(false),
            None => self.holds_anything(),
        }
    }

    /// The key of a flag here that has a ticket of its own, and shares this freeze's other fields.
    pub fn lodger(&self) -> Option<String> {
        let own = self.text(Field::Ticket);
        let mut records = self.recognise().records.into_iter();
        records
            .find(|record| record.text(Field::Ticket).is_some_and(|ticket| Some(ticket) != own.as_deref()))
            .map(|record| record.key)
    }

    fn holds_anything(&self) -> bool {
        !self.recognise().is_empty()
    }

    fn recognise(&self) -> Found<'_> {
        let path = KeyPath::Key(&KeyPath::Key(&KeyPath::Root, STEM), FIRST);
        recognise::in_value(STEM, &path, &self.mapping, self.policy)
    }

    fn field_of(&self, key: &str) -> Option<Field> {
        fields::shared_field(key, self.policy)
    }

    fn drop_fields(&mut self) {
        let policy = self.policy;
        self.retain(|key| fields::shared_field(key, policy).is_none());
    }

    fn retain(&mut self, keeps: impl Fn(&str) -> bool) {
        if let Value::Map(entries) = &mut self.mapping.value {
            entries.retain(|entry| keeps(&entry.key));
        }
    }
}

/// The file's value, if writing it back would lose nothing.
fn editable(fact: &Fact) -> Result<Node> {
    let text = fact.file.text();
    if fact.file.script.is_some() || text.starts_with("#!") {
        bail!("it is a script, or has the execute bit");
    }
    let is_merely_empty = fact.has_fault(FaultKind::Empty) && !text.contains("[DEFAULT]");
    if let Some(fault) = fact.fault.as_ref().filter(|_| !is_merely_empty) {
        bail!("{}; {}", fault.cause, fault.cause.help(NAME));
    }
    if let Some(repeat) = fact.repeats.first() {
        bail!("`{}` is written twice; keep one of the two", repeat.path);
    }
    if fact.file.stat.is_none() {
        bail!("it is not a regular file");
    }
    let mut root = fact.value.clone().filter(Node::is_map).context("it does not hold a mapping")?;
    if fact.syntax == Syntax::Ini {
        if let Some(flag) = recognise::dropped_flag(fact) {
            bail!(
                "`{flag}` is on the line of a section's name, where it is not read; give it a line of its own"
            );
        }
        let comments = ini::comments(text);
        if !comments.is_empty() && root.get(ini::COMMENTS).is_none() {
            root.set(ini::COMMENTS, Value::List(comments).into());
        }
    }
    Ok(root)
}

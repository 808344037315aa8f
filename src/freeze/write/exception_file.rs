//! `exception.fact` as a list of records: one in `change_control`, and the rest in `other_freezes`.

use std::collections::HashSet;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;

use super::stored_freeze::StoredFreeze;
use crate::facts::cause::FaultKind;
use crate::facts::snapshot::Fact;
use crate::freeze::judge::exemption::Exemption;
use crate::freeze::judge::handover::{self, TakenOver};
use crate::freeze::judge::ticket;
use crate::freeze::recognise;
use crate::freeze::recognise::layout::{FIRST, NAME, OTHERS, STAND_IN, STEM, has_stand_in};
use crate::parse::fact::Syntax;
use crate::parse::ini;
use crate::parse::value::{KeyPath, Node, Value};
use crate::policy::field::Field;
use crate::policy::settings::Policy;

pub struct ExceptionFile<'a> {
    /// The file's other keys are written back from here.
    root: Node,
    /// `change_control`, then each of `other_freezes`.
    pub freezes: Vec<StoredFreeze<'a>>,
    pub had_stand_in: bool,
    pub policy: &'a Policy,
}

impl<'a> ExceptionFile<'a> {
    pub fn new(root: Node, policy: &'a Policy) -> Result<Self> {
        let mut first = root.get(FIRST).cloned().unwrap_or_else(|| Node::map([]));
        let others = root.get(OTHERS).filter(|others| !others.is_null());
        if !first.is_map() {
            bail!("its `{FIRST}` is not a mapping");
        }
        if others.is_some_and(|others| !others.is_list() || !others.items().iter().all(Node::is_map)) {
            bail!("its `{OTHERS}` is not a list of mappings");
        }
        first.take(STAND_IN);
        let mappings = std::iter::once(first).chain(others.into_iter().flat_map(Node::items).cloned());
        let mut freezes: Vec<_> = mappings.map(|mapping| StoredFreeze::new(mapping, policy)).collect();
        let had_stand_in = has_stand_in(&root) && !freezes[0].has_terms();
        if had_stand_in {
            freezes[0].set_flag(false);
        }
        Ok(Self { root, freezes, had_stand_in, policy })
    }

    /// The indexes of the freezes that a command can lift.
    pub fn standing(&self) -> Vec<usize> {
        (0..self.freezes.len()).filter(|index| self.freezes[*index].is_standing()).collect()
    }

    pub fn under(&self, ticket: &str) -> Vec<usize> {
        self.standing().into_iter().filter(|index| self.freezes[*index].has_ticket(ticket)).collect()
    }

    /// `indexes` are in rising order.
    pub fn lift(&mut self, indexes: &[usize]) {
        for &index in indexes.iter().rev() {
            let freeze = &mut self.freezes[index];
            freeze.set_flag(false);
            if freeze.holds_anything() {
                continue;
            }
            if index == 0 {
                *freeze = freeze.without_terms();
            } else {
                self.freezes.remove(index);
            }
        }
    }

    /// Removes the freezes that a renewal has taken over from, which the guard already passes over.
    pub fn finish_handovers(&mut self, now: Timestamp) {
        let judged: Vec<(usize, Exemption)> = (self.freezes.iter().enumerate())
            .filter(|(_, freeze)| freeze.is_frozen())
            .map(|(index, freeze)| (index, freeze.judge(now)))
            .collect();
        let taken_over = TakenOver::by(judged.iter().map(|(_, freeze)| freeze), now);
        let ended = judged.iter().filter(|(_, freeze)| taken_over.includes(freeze));
        self.lift(&ended.map(|(index, _)| *index).collect::<Vec<_>>());
        self.forget_finished_handovers();
    }

    /// A ticket may be frozen again later, and must not then count as taken over.
    fn forget_finished_handovers(&mut self) {
        let standing = self.freezes.iter().filter(|freeze| freeze.is_standing());
        let names: HashSet<String> = standing
            .map(|freeze| ticket::normalise(handover::name_for(freeze.text(Field::Ticket).as_deref())))
            .collect();
        for freeze in &mut self.freezes {
            if freeze.text(Field::TakesOverFrom).is_some_and(|old| !names.contains(&ticket::normalise(&old)))
            {
                freeze.set(Field::TakesOverFrom, None);
            }
        }
    }

    /// Puts a true freeze in `change_control` while there is any, since that is all that many plays read.
    pub fn fill_change_control(&mut self) {
        let mut first = match self.freezes.iter().position(StoredFreeze::is_frozen) {
            Some(0) => return,
            Some(index) => self.freezes.remove(index),
            None if self.holds_anything() => StoredFreeze::stand_in(self.policy),
            None => return,
        };
        if !self.freezes[0].holds_anything() {
            first.adopt_site_keys(&self.freezes.remove(0));
        }
        self.freezes.insert(0, first);
    }

    /// A blackout does not count, since `change_control` would outlast it.
    pub fn holds_anything(&self) -> bool {
        let path = KeyPath::Key(&KeyPath::Root, STEM);
        recognise::in_value(STEM, &path, &self.to_node(), self.policy).holds_anything(Timestamp::MAX)
    }

    /// The key path of the record at this index.
    pub fn key_of(index: usize) -> String {
        match index.checked_sub(1) {
            None => format!("{STEM}.{FIRST}"),
            Some(other) => format!("{STEM}.{OTHERS}.{other}"),
        }
    }

    pub fn to_node(&self) -> Node {
        let mut root = self.root.clone();
        root.set(FIRST, self.freezes[0].to_node());
        if self.freezes.len() > 1 {
            root.set(
                OTHERS,
                Value::List(self.freezes[1..].iter().map(StoredFreeze::to_node).collect()).into(),
            );
        } else {
            root.take(OTHERS);
        }
        root
    }
}

/// The file's value, if writing it back would lose nothing.
pub fn editable(fact: &Fact) -> Result<Node> {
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
    let mut root =
        fact.value.as_deref().cloned().filter(Node::is_map).context("it does not hold a mapping")?;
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

//! What one survey passes on to the next, so that only the newest has to be read.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::Result;
use jiff::Timestamp;

use super::format::{Header, Record, Status, Survey};
use crate::facts::interpret::interpret;
use crate::facts::snapshot::{Fact, Origin, Snapshot, TrueSince};
use crate::freeze::judge::exemption::JudgedAt;
use crate::freeze::judge::judgement::{IN_INVENTORY, judge};
use crate::freeze::judge::ticket;
use crate::freeze::recognise::inventory::{Inventory, Variables};
use crate::freeze::recognise::record::Source;
use crate::freeze::recognise::{flag, layout};
use crate::parse::value::{KeyPath, Node, each_mapping};
use crate::policy::field::Field;
use crate::policy::settings::Policy;

/// Each host as the surveys so far leave it: no evidence, and every key that has been true.
#[derive(Default)]
pub struct Memory(BTreeMap<String, Record>);

impl Memory {
    /// After the last of `surveys`. One written beside its predecessors carries their history itself;
    /// those made elsewhere and copied in are read in turn.
    pub fn of(surveys: &[Survey]) -> Result<Self> {
        let Some(carrier) = surveys.iter().rposition(|survey| survey.header.previous.is_some()) else {
            return surveys.iter().try_fold(Self::default(), |memory, survey| memory.after(survey));
        };
        let mut memory = Self::default().after(&surveys[carrier])?;
        // What a lost line carried is still in the surveys before it.
        if memory.0.values().any(|record| record.is_lost) {
            memory = Self::of(&surveys[..carrier])?.after(&surveys[carrier])?;
        }
        for survey in &surveys[carrier + 1..] {
            memory = memory.after(survey)?;
        }
        Ok(memory)
    }

    pub fn knows(&self, host: &str) -> bool {
        self.0.contains_key(host)
    }

    /// Gives a new record the age of each run that it does not show to have ended.
    pub fn continue_in(&self, record: &mut Record) {
        let Some(past) = self.0.get(&record.host) else { return };
        if record.status != Status::Seen {
            record.unseen_since = record.unseen_since.or(past.unseen_since);
        }
        if past.true_since.is_empty() {
            return;
        }
        let snapshot = snapshot(record).filter(|snapshot| !snapshot.missed(&past.true_in));
        let known = snapshot.as_ref().map(Snapshot::known).unwrap_or_default();
        let freezes = Freezes::of(record, snapshot.as_ref());
        for (key, since) in &past.true_since {
            let Some(key) = freezes.heir_of(key, past) else { continue };
            let has_ended = match (&snapshot, known.dig(key)) {
                _ if freezes.began.contains_key(key) => false,
                _ if key.starts_with(IN_INVENTORY) => record.variables.is_some(),
                (None, _) => false,
                (Some(_), Some(value)) => flag::truth(value) == Some(false),
                (Some(snapshot), None) => !snapshot.may_hide(key),
            };
            if !has_ended {
                keep_earliest(&mut record.true_since, key.clone(), *since);
                let ticket = freezes.tickets.get(key).or(past.true_under.get(key));
                record.true_under.extend(ticket.map(|ticket| (key.clone(), ticket.clone())));
                record.true_in.clone_from(&past.true_in);
            }
        }
    }

    /// The hosts that a survey did not target, unless it shows that they have left their inventory.
    pub fn left_out(&self, header: &Header, is_targeted: impl Fn(&str) -> bool) -> Vec<Record> {
        let is_retired =
            |past: &Record| !header.limited && past.inventory.as_ref() == Some(&header.inventory);
        let left_out = self.0.values().filter(|past| !is_targeted(&past.host) && !is_retired(past));
        left_out.filter(|past| !past.is_nameless()).cloned().collect()
    }

    fn after(&self, survey: &Survey) -> Result<Self> {
        let mut next = BTreeMap::new();
        survey.records(&|record| self.remember(record, &survey.header), &mut |record| {
            next.insert(record.host.clone(), record);
            Ok(())
        })?;
        // Where the roster is lost too, the survey cannot show that a host has been retired.
        let limited = survey.header.limited || next.values().any(Record::is_nameless);
        let header = Header { limited, ..survey.header.clone() };
        for record in self.left_out(&header, |host| next.contains_key(host)) {
            next.insert(record.host.clone(), record);
        }
        Ok(Self(next))
    }

    /// What is kept of a record for the next survey.
    fn remember(&self, mut record: Record, header: &Header) -> Record {
        self.continue_in(&mut record);
        if let (Some(snapshot), Some(observed)) = (snapshot(&record), record.observed) {
            if !snapshot.is_nowhere() {
                record.true_in = snapshot.directory_paths();
            }
            for fact in &snapshot.facts {
                let since = fact.written_at().map_or(observed, |written| written.min(observed));
                for key in true_keys(fact) {
                    keep_earliest(&mut record.true_since, key, since);
                }
            }
            let freezes = Freezes::of(&record, Some(&snapshot));
            for (key, began) in freezes.began {
                keep_earliest(
                    &mut record.true_since,
                    key,
                    began.map_or(observed, |began| began.min(observed)),
                );
            }
            record.true_under.extend(freezes.tickets);
        }
        if record.true_since.is_empty() {
            record.true_in.clear();
        }
        if record.status != Status::Seen {
            record.unseen_since.get_or_insert(header.started);
        }
        let inventory = record.inventory.or_else(|| Some(header.inventory.clone()));
        Record { status: Status::LeftOut, cause: None, observed: None, evidence: None, inventory, ..record }
    }
}

/// The freezes that a host has under any policy. Not every one is a true key.
#[derive(Default)]
struct Freezes {
    /// Each one's key, with the start that it declares or its file shows.
    began: BTreeMap<String, Option<Timestamp>>,
    /// For the keys in `exception.fact`, between which a thaw moves freezes.
    tickets: BTreeMap<String, String>,
}

impl Freezes {
    fn of(record: &Record, snapshot: Option<&Snapshot>) -> Self {
        static POLICY: LazyLock<Policy> = LazyLock::new(Policy::default);
        let variables = record.variables.clone().map(|asked| Variables::Asked(asked.into()));
        let inventory = Inventory { variables: variables.as_ref(), groups: &record.groups };
        let judged_at = JudgedAt { now: record.observed.unwrap_or_default(), tickets: None };
        let mut freezes = Self::default();
        for freeze in
            judge(snapshot.unwrap_or(&Snapshot::default()), inventory, &POLICY, judged_at).exemptions
        {
            let prefix = if freeze.record.source == Source::Inventory { IN_INVENTORY } else { "" };
            freezes.began.insert(format!("{prefix}{}", freeze.key()), freeze.start.map(|(start, _)| start));
            if let Some(ticket) = freeze.text(Field::Ticket).filter(|_| layout::is_managed(freeze.key())) {
                freezes.tickets.insert(freeze.key().into(), ticket.into());
            }
        }
        freezes
    }

    /// The key that carries on a past key's run. An age follows its ticket, and passes to a new ticket
    /// in the same place, but never to another freeze that has moved there.
    fn heir_of<'a>(&'a self, key: &'a String, past: &Record) -> Option<&'a String> {
        let Some(old_ticket) = past.true_under.get(key) else { return Some(key) };
        if let Some((moved_to, _)) =
            self.tickets.iter().find(|(_, ticket)| ticket::is_same(ticket, old_ticket))
        {
            return Some(moved_to);
        }
        let stood_elsewhere =
            |ticket: &String| past.true_under.values().any(|old| ticket::is_same(old, ticket));
        (!self.tickets.get(key).is_some_and(stood_elsewhere)).then_some(key)
    }
}

fn snapshot(record: &Record) -> Option<Snapshot> {
    record.evidence.clone().map(|evidence| interpret(evidence, Origin::Survey))
}

fn keep_earliest(runs: &mut TrueSince, key: String, since: Timestamp) {
    let earliest = runs.entry(key).or_insert(since);
    *earliest = since.min(*earliest);
}

/// Every true key, flag or not: a later policy may make a flag of any.
fn true_keys(fact: &Fact) -> Vec<String> {
    let is_true = |node: &Node| flag::truth(node) == Some(true);
    let Some(value) = fact.known() else { return Vec::new() };
    if is_true(value) {
        return vec![fact.root().to_string()];
    }
    let mut keys = Vec::new();
    each_mapping(value, &fact.root(), &mut |path, mapping| {
        let entries = mapping.entries().iter().filter(|entry| is_true(&entry.node));
        keys.extend(entries.map(|entry| KeyPath::Key(path, &entry.key).to_string()));
    });
    keys
}

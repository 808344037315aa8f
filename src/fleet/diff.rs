//! What changed between two looks at a fleet. What is unknown is never reported as gone.

use std::sync::mpsc;

use anyhow::{Result, anyhow};
use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Serialize;

use super::batch::BATCH;
use super::host::{Host, NotSeen};
use super::lockstep::Lockstep;
use super::pairing::Pairing;
use super::walk::Fleet;
use crate::facts::snapshot::{Fact, Origin, Snapshot};
use crate::facts::stat::Stat;
use crate::freeze::exemption::{Exemption, Occasion, State};
use crate::freeze::judgement::Judgement;
use crate::freeze::record::Source;
use crate::parse::value::{KeyPath, Node};
use crate::policy::field::Field;
use crate::policy::hierarchy::Policies;
use crate::policy::settings::Policy;

#[derive(Default, Serialize)]
pub struct Diff {
    pub changes: Vec<Change>,
    pub unknown: Vec<Unknown>,
}

#[derive(Serialize)]
pub struct Change {
    pub host: String,
    pub change: ChangeKind,
    /// A key path, or a file's name.
    pub key: String,
    pub detail: String,
}

#[derive(Serialize)]
pub struct Unknown {
    pub host: String,
    pub cause: String,
}

#[derive(Clone, Copy, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ChangeKind {
    HostAdded,
    HostSeen,
    HostMissing,
    HostUnknown,
    VerdictChanged,
    FreezeStarted,
    FreezeSeen,
    FreezeLifted,
    FreezeUnknown,
    FreezeExtended,
    FreezeShortened,
    FreezeExpired,
    FreezeStale,
    FreezeRescoped,
    TicketChanged,
    FactAdded,
    FactRemoved,
    FactBroken,
    FactMended,
    ContentChanged,
    ModeChanged,
    OwnerChanged,
}

pub struct Comparison<'a> {
    pub policies: &'a Policies,
    pub occasion: Occasion<'a>,
    /// When to judge the newer fleet, if not at its own date.
    pub as_of: Option<Timestamp>,
    pub shows_values: bool,
}

/// A host at one time.
struct Look {
    snapshot: Snapshot,
    judgement: Judgement,
    has_inventory: bool,
}

impl Comparison<'_> {
    pub fn compare(&self, old: &Fleet, new: &Fleet) -> Result<Diff> {
        let names = old.names(self.policies)?;
        let (sender, receiver) = mpsc::sync_channel(BATCH);
        std::thread::scope(|scope| {
            let reading = scope.spawn(move || {
                let send = |look| sender.send(look).map_err(|_| anyhow!("the newer data could not be read"));
                old.each(self.policies, |host, policy| self.look(host, policy, None), send)
            });
            let diff = self.compare_in_step(Lockstep::new(receiver, names), new)?;
            reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            Ok(diff)
        })
    }

    fn compare_in_step(&self, mut before: Lockstep<Result<Look, NotSeen>>, new: &Fleet) -> Result<Diff> {
        let mut diff = Diff::default();
        new.each(
            self.policies,
            |host, policy| self.look(host, policy, self.as_of),
            |(host, look)| {
                let earlier = before.take(&host);
                self.changes_of(&host, &mut diff).compare(earlier.as_ref(), &look);
                let cause = match look {
                    Ok(look) => look.snapshot.unlisted(),
                    Err(cause) => Some(cause.to_string()),
                };
                diff.unknown.extend(cause.map(|cause| Unknown { host, cause }));
                Ok(())
            },
        )?;

        for host in before.rest() {
            let detail = "it is not in the newer data, so nothing is known of it";
            self.changes_of(&host, &mut diff).push(ChangeKind::HostMissing, "", detail);
            diff.unknown.push(Unknown { host, cause: "it is not in the newer data".into() });
        }
        Ok(diff)
    }

    fn look(&self, host: Host, policy: &Policy, as_of: Option<Timestamp>) -> (String, Result<Look, NotSeen>) {
        let now = as_of.or(host.observed).unwrap_or(self.occasion.now);
        let judgement = host.judge(policy, Occasion { now, ..self.occasion });
        let has_inventory = host.variables.is_some();
        (host.name, host.snapshot.map(|snapshot| Look { snapshot, judgement, has_inventory }))
    }

    fn changes_of<'a>(&self, host: &'a str, diff: &'a mut Diff) -> Changes<'a> {
        Changes { host, shows_values: self.shows_values, list: &mut diff.changes }
    }
}

impl Look {
    /// Whether something broken or unclear could stand for this exemption.
    fn may_hide(&self, exemption: &Exemption) -> bool {
        let is_out_of_sight = match exemption.record.source {
            Source::Host(_) => self.snapshot.may_hide(exemption.key()),
            Source::Inventory | Source::Calendar => !self.has_inventory,
        };
        is_out_of_sight || self.judgement.problems.iter().any(|problem| problem.path == exemption.path)
    }

    fn facts_by_name(&self) -> IndexMap<&str, &Fact> {
        self.snapshot.facts.iter().map(|fact| (fact.file.name.as_str(), fact)).collect()
    }
}

/// Collects one host's changes.
struct Changes<'a> {
    host: &'a str,
    shows_values: bool,
    list: &'a mut Vec<Change>,
}

impl Changes<'_> {
    fn push(&mut self, change: ChangeKind, key: impl ToString, detail: impl ToString) {
        self.list.push(Change {
            host: self.host.into(),
            change,
            key: key.to_string(),
            detail: detail.to_string(),
        });
    }

    fn compare(&mut self, old: Option<&Result<Look, NotSeen>>, new: &Result<Look, NotSeen>) {
        match (old, new) {
            (Some(Ok(old)), Ok(new)) => self.seen_twice(old, new),
            (Some(Err(_)), Ok(new)) => self.first_seen(ChangeKind::HostSeen, new),
            (None, Ok(new)) => self.first_seen(ChangeKind::HostAdded, new),
            (Some(Err(_)), Err(_)) => {}
            (_, Err(cause)) => self.push(ChangeKind::HostUnknown, "", cause),
        }
    }

    fn first_seen(&mut self, change: ChangeKind, new: &Look) {
        self.push(change, "", format!("it is {}", new.judgement.verdict().name()));
        for exemption in &new.judgement.exemptions {
            self.push(ChangeKind::FreezeSeen, exemption.key(), terms(exemption));
        }
    }

    fn seen_twice(&mut self, old: &Look, new: &Look) {
        let looked_elsewhere = new.snapshot.origin == Origin::Survey
            && new.snapshot.missed(&old.snapshot.directory_paths())
            && !old.snapshot.is_nowhere();
        if looked_elsewhere {
            let paths = new.snapshot.directory_paths().join(", ");
            self.push(
                ChangeKind::HostUnknown,
                "",
                format!("it was surveyed at {paths}, which does not exist"),
            );
            return;
        }

        self.freezes(old, new);
        let (before, after) = (old.judgement.verdict(), new.judgement.verdict());
        if old.snapshot.unlisted().is_none() && new.snapshot.unlisted().is_none() {
            self.files(&old.facts_by_name(), &new.facts_by_name());
        } else if before != after {
            self.push(ChangeKind::VerdictChanged, "", format!("{} to {}", before.name(), after.name()));
        }
    }

    fn freezes(&mut self, old: &Look, new: &Look) {
        let Pairing { earlier, gone } = Pairing::of(&old.judgement.exemptions, &new.judgement.exemptions);
        for gone in gone {
            let change =
                if new.may_hide(gone) { ChangeKind::FreezeUnknown } else { ChangeKind::FreezeLifted };
            self.push(change, gone.key(), format!("was {}", terms(gone)));
        }
        for (after, before) in new.judgement.exemptions.iter().zip(earlier) {
            match before {
                Some(before) => self.freeze(before, after),
                None if old.may_hide(after) => self.push(ChangeKind::FreezeSeen, after.key(), terms(after)),
                None => self.push(ChangeKind::FreezeStarted, after.key(), terms(after)),
            }
        }
    }

    fn freeze(&mut self, before: &Exemption, after: &Exemption) {
        let end = |exemption: &Exemption| exemption.expires().map_or(Timestamp::MAX, |expires| expires.end());
        if end(before) != end(after) {
            let change = if end(after) > end(before) {
                ChangeKind::FreezeExtended
            } else {
                ChangeKind::FreezeShortened
            };
            self.push(change, after.key(), format!("{} to {}", expiry(before), expiry(after)));
        }
        if before.text(Field::Ticket) != after.text(Field::Ticket) {
            self.push(
                ChangeKind::TicketChanged,
                after.key(),
                format!("{} to {}", before.title(), after.title()),
            );
        }
        if before.limits() != after.limits() {
            self.push(
                ChangeKind::FreezeRescoped,
                after.key(),
                format!("{} to {}", limits(before), limits(after)),
            );
        }
        match after.state {
            state if state == before.state => {}
            State::Expired => self.push(ChangeKind::FreezeExpired, after.key(), terms(after)),
            State::Stale => self.push(ChangeKind::FreezeStale, after.key(), terms(after)),
            State::Active | State::Scheduled => {}
        }
    }

    fn files(&mut self, old: &IndexMap<&str, &Fact>, new: &IndexMap<&str, &Fact>) {
        for name in old.keys().filter(|name| !new.contains_key(*name)) {
            self.push(ChangeKind::FactRemoved, name, "");
        }
        for (name, after) in new {
            let before = old.get(name);
            if before.is_none() {
                self.push(ChangeKind::FactAdded, name, "");
            }
            match (before.and_then(|before| before.fault.as_ref()), &after.fault) {
                (None, Some(fault)) => self.push(ChangeKind::FactBroken, name, &fault.cause),
                (Some(fault), None) => {
                    self.push(ChangeKind::FactMended, name, format!("was: {}", fault.cause))
                }
                _ => {}
            }
            let Some(before) = before else { continue };
            self.content(before, after);
            if let (Some(old), Some(new)) = (&before.file.stat, &after.file.stat) {
                self.ownership(name, old, new);
            }
        }
    }

    fn content(&mut self, before: &Fact, after: &Fact) {
        let listed_before = self.list.len();
        if let (Some(old), Some(new)) = (before.known(), after.known()) {
            self.values(Some(old), Some(new), &after.root());
        }
        let (Some(old_hash), Some(new_hash)) = (&before.file.sha256, &after.file.sha256) else { return };
        if old_hash == new_hash {
            return;
        }
        if after.file.script.is_some() {
            self.push(ChangeKind::ContentChanged, &after.file.name, "the script itself");
        } else if self.list.len() == listed_before {
            self.push(ChangeKind::ContentChanged, &after.file.name, "the file's text");
        }
    }

    fn ownership(&mut self, name: &str, old: &Stat, new: &Stat) {
        if old.mode != new.mode {
            self.push(ChangeKind::ModeChanged, name, format!("{} to {}", old.mode, new.mode));
        }
        if (old.uid, old.gid, &old.user) != (new.uid, new.gid, &new.user) {
            let detail =
                format!("{}:{} to {}:{}", old.owner(), old.group_name(), new.owner(), new.group_name());
            self.push(ChangeKind::OwnerChanged, name, detail);
        }
    }

    fn values(&mut self, old: Option<&Node>, new: Option<&Node>, path: &KeyPath) {
        let shown = |node: Option<&Node>| node.map_or_else(|| "nothing".into(), Node::to_json);
        let detail = match (old, new) {
            (Some(old), Some(new)) if old.is_map() && new.is_map() => return self.mappings(old, new, path),
            _ if old == new => return,
            _ if self.shows_values => format!("{} to {}", shown(old), shown(new)),
            (None, _) => "added".into(),
            (_, None) => "removed".into(),
            _ => "changed".into(),
        };
        self.push(ChangeKind::ContentChanged, path, detail);
    }

    fn mappings(&mut self, old: &Node, new: &Node, path: &KeyPath) {
        let mut pairs = IndexMap::<&str, (Option<&Node>, Option<&Node>)>::new();
        for entry in old.entries() {
            pairs.entry(&entry.key).or_default().0 = Some(&entry.node);
        }
        for entry in new.entries() {
            pairs.entry(&entry.key).or_default().1 = Some(&entry.node);
        }
        for (key, (old, new)) in pairs {
            self.values(old, new, &KeyPath::Key(path, key));
        }
    }
}

fn expiry(exemption: &Exemption) -> String {
    match exemption.expires() {
        Some(expires) => expires.to_string(),
        None => exemption.text(Field::Expires).unwrap_or("no expiry").into(),
    }
}

fn limits(exemption: &Exemption) -> String {
    let limits = exemption.limits();
    if limits.is_empty() { "every change".into() } else { limits.join(", ") }
}

fn terms(exemption: &Exemption) -> String {
    format!("{}, until {}", exemption.text(Field::Ticket).unwrap_or("no ticket"), expiry(exemption))
}

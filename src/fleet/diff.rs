//! What changed on a host between two looks at it. What is unknown is never reported as gone.

use serde::Serialize;

use crate::exemption::{Exemption, Judgement, State};
use crate::policy::Field;
use crate::snapshot::{Fact, Origin, Snapshot};
use crate::value::{KeyPath, Node};

/// A host at one time: its facts with their judgement, or why it was not seen.
pub type Look = Result<(Snapshot, Judgement), String>;

#[derive(Serialize)]
pub struct Change {
    pub host: String,
    pub change: &'static str,
    /// A key path, or a file's name.
    pub key: String,
    pub detail: String,
}

struct Changes<'a> {
    host: &'a str,
    with_values: bool,
    list: Vec<Change>,
}

pub fn compare(host: &str, old: Option<&Look>, new: Option<&Look>, with_values: bool) -> Vec<Change> {
    let mut changes = Changes { host, with_values, list: Vec::new() };
    match (old, new) {
        (Some(Ok((old, _))), Some(Ok((new, _))))
            if new.origin == Origin::Survey && new.missed(&old.directory_paths()) && !old.is_nowhere() =>
        {
            let looked_in = new.directory_paths().join(", ");
            changes.push("host-unknown", "", format!("it was surveyed at {looked_in}, which does not exist"));
        }
        (Some(Ok(old)), Some(Ok(new))) => {
            changes.freezes(old, new);
            if new
                .0
                .directories
                .iter()
                .chain(&old.0.directories)
                .all(|directory| directory.listing.problem().is_none())
            {
                changes.files(&old.0, &new.0);
            } else if old.1.verdict != new.1.verdict {
                changes.push(
                    "verdict-changed",
                    "",
                    format!("{} to {}", old.1.verdict.name(), new.1.verdict.name()),
                );
            }
        }
        (Some(Err(_)), Some(Err(_))) | (None, None) => {}
        (Some(_), None) => {
            changes.push("host-missing", "", "it is not in the newer data, so nothing is known of it")
        }
        (_, Some(Err(cause))) => changes.push("host-unknown", "", cause),
        (old, Some(Ok((_, judgement)))) => {
            changes.push(
                if old.is_none() { "host-added" } else { "host-seen" },
                "",
                format!("it is {}", judgement.verdict.name()),
            );
            judgement
                .exemptions
                .iter()
                .for_each(|exemption| changes.push("freeze-seen", &exemption.key, terms(exemption)));
        }
    }
    changes.list
}

fn expiry(exemption: &Exemption) -> String {
    exemption.expires().map_or_else(
        || exemption.text(Field::Expires).unwrap_or("no expiry").into(),
        |expires| expires.to_string(),
    )
}

fn terms(exemption: &Exemption) -> String {
    format!("{}, until {}", exemption.text(Field::Ticket).unwrap_or("no ticket"), expiry(exemption))
}

/// Whether something broken or unclear could stand for this exemption.
fn may_hide((snapshot, judgement): &(Snapshot, Judgement), exemption: &Exemption) -> bool {
    snapshot.may_hide(&exemption.key)
        || judgement.problems.iter().any(|problem| problem.path == exemption.path)
}

impl Changes<'_> {
    fn push(&mut self, change: &'static str, key: impl ToString, detail: impl Into<String>) {
        self.list.push(Change {
            host: self.host.into(),
            change,
            key: key.to_string(),
            detail: detail.into(),
        });
    }

    fn freezes(&mut self, old: &(Snapshot, Judgement), new: &(Snapshot, Judgement)) {
        for before in old
            .1
            .exemptions
            .iter()
            .filter(|before| new.1.exemptions.iter().all(|after| after.key != before.key))
        {
            self.push(
                if may_hide(new, before) { "freeze-unknown" } else { "freeze-lifted" },
                &before.key,
                format!("was {}", terms(before)),
            );
        }
        for after in &new.1.exemptions {
            let Some(before) = old.1.exemptions.iter().find(|before| before.key == after.key) else {
                self.push(
                    if may_hide(old, after) { "freeze-seen" } else { "freeze-started" },
                    &after.key,
                    terms(after),
                );
                continue;
            };
            let end = |exemption: &Exemption| {
                exemption.expires().map_or(jiff::Timestamp::MAX, |expires| expires.end())
            };
            if end(before) != end(after) {
                let change = if end(after) > end(before) { "freeze-extended" } else { "freeze-shortened" };
                self.push(change, &after.key, format!("{} to {}", expiry(before), expiry(after)));
            }
            if before.text(Field::Ticket) != after.text(Field::Ticket) {
                self.push("ticket-changed", &after.key, format!("{} to {}", before.title(), after.title()));
            }
            if after.state != before.state && after.state != State::Active {
                self.push(
                    if after.state == State::Expired { "freeze-expired" } else { "freeze-stale" },
                    &after.key,
                    terms(after),
                );
            }
        }
    }

    fn files<'a>(&mut self, old: &'a Snapshot, new: &'a Snapshot) {
        let by_name =
            |snapshot: &'a Snapshot| snapshot.facts.iter().map(|fact| (&fact.file.name, fact)).collect();
        let (old, new): (indexmap::IndexMap<_, &Fact>, indexmap::IndexMap<_, &Fact>) =
            (by_name(old), by_name(new));
        old.keys()
            .filter(|name| !new.contains_key(*name))
            .for_each(|name| self.push("fact-removed", name, ""));
        for (name, after) in new {
            let before = old.get(name);
            if before.is_none() {
                self.push("fact-added", name, "");
            }
            match (before.and_then(|before| before.fault.as_ref()), &after.fault) {
                (None, Some(fault)) => self.push("fact-broken", name, &fault.cause),
                (Some(fault), None) => self.push("fact-mended", name, format!("was: {}", fault.cause)),
                _ => {}
            }
            before.into_iter().for_each(|before| self.file(before, after));
        }
    }

    fn file(&mut self, before: &Fact, after: &Fact) {
        let (name, count) = (&after.file.name, self.list.len());
        if let Some((old, new)) = before.known().zip(after.known()) {
            self.values(Some(old), Some(new), &after.root());
        }
        let hashes = before.file.sha256.as_ref().zip(after.file.sha256.as_ref());
        if hashes.is_some_and(|(old, new)| old != new)
            && (self.list.len() == count || after.file.script.is_some())
        {
            self.push(
                "content-changed",
                name,
                if after.file.script.is_some() { "the script itself" } else { "the file's text" },
            );
        }
        let Some((old, new)) = before.file.stat.as_ref().zip(after.file.stat.as_ref()) else { return };
        if old.mode != new.mode {
            self.push("mode-changed", name, format!("{} to {}", old.mode, new.mode));
        }
        if (old.uid, old.gid, &old.user) != (new.uid, new.gid, &new.user) {
            self.push(
                "owner-changed",
                name,
                format!("{}:{} to {}:{}", old.owner(), old.group_name(), new.owner(), new.group_name()),
            );
        }
    }

    fn values<'a>(&mut self, old: Option<&'a Node>, new: Option<&'a Node>, path: &KeyPath) {
        match (old, new) {
            (Some(old), Some(new)) if old.is_map() && new.is_map() => {
                let mut pairs = indexmap::IndexMap::<&str, [Option<&Node>; 2]>::new();
                for (side, mapping) in [old, new].into_iter().enumerate() {
                    mapping
                        .entries()
                        .iter()
                        .for_each(|entry| pairs.entry(&entry.key).or_default()[side] = Some(&entry.node));
                }
                pairs
                    .into_iter()
                    .for_each(|(key, [old, new])| self.values(old, new, &KeyPath::Key(path, key)));
            }
            _ if old == new => {}
            _ if self.with_values => {
                let shown = |node: Option<&Node>| node.map_or_else(|| "nothing".into(), Node::to_json);
                self.push("content-changed", path, format!("{} to {}", shown(old), shown(new)));
            }
            (None, _) => self.push("content-changed", path, "added"),
            (_, None) => self.push("content-changed", path, "removed"),
            _ => self.push("content-changed", path, "changed"),
        }
    }
}

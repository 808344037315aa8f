//! The changes to a host's files and values.

use indexmap::IndexMap;

use super::{ChangeKind, Changes};
use crate::facts::snapshot::{Fact, Snapshot};
use crate::facts::stat::Stat;
use crate::parse::value::{KeyPath, Node};

fn facts_by_name(snapshot: &Snapshot) -> IndexMap<&str, &Fact> {
    snapshot.facts.iter().map(|fact| (fact.file.name.as_str(), fact)).collect()
}

impl Changes<'_> {
    pub(super) fn files(&mut self, old: &Snapshot, new: &Snapshot) {
        let (old, new) = (facts_by_name(old), facts_by_name(new));
        for name in old.keys().filter(|name| !new.contains_key(*name)) {
            self.push(ChangeKind::FactRemoved, name, "");
        }
        for (name, after) in &new {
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
        let listed_before = self.list.len() + self.told_already;
        if let (Some(old), Some(new)) = (before.known(), after.known()) {
            self.values(&after.file.name, Some(old), Some(new), &after.root());
        }
        let (Some(old_hash), Some(new_hash)) = (&before.file.sha256, &after.file.sha256) else { return };
        if old_hash == new_hash {
            return;
        }
        if after.file.script.is_some() {
            self.push(ChangeKind::ContentChanged, &after.file.name, "the script itself");
        } else if self.list.len() + self.told_already == listed_before {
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

    fn values(&mut self, file: &str, old: Option<&Node>, new: Option<&Node>, path: &KeyPath) {
        let shown = |node: Option<&Node>| node.map_or_else(|| "nothing".into(), Node::to_json);
        let detail = match (old, new) {
            (Some(old), Some(new)) if old.is_map() && new.is_map() => {
                return self.mappings(file, old, new, path);
            }
            _ if old == new => return,
            _ if self.told_before.covers(file, path, old) || self.told_after.covers(file, path, new) => {
                self.told_already += 1;
                return;
            }
            _ if self.shows_values => format!("{} to {}", shown(old), shown(new)),
            (None, _) => "added".into(),
            (_, None) => "removed".into(),
            _ => "changed".into(),
        };
        self.push(ChangeKind::ContentChanged, path, detail);
    }

    fn mappings(&mut self, file: &str, old: &Node, new: &Node, path: &KeyPath) {
        let mut pairs = IndexMap::<&str, (Option<&Node>, Option<&Node>)>::new();
        for entry in old.entries() {
            pairs.entry(&entry.key).or_default().0 = Some(&entry.node);
        }
        for entry in new.entries() {
            pairs.entry(&entry.key).or_default().1 = Some(&entry.node);
        }
        for (key, (old, new)) in pairs {
            self.values(file, old, new, &KeyPath::Key(path, key));
        }
    }
}

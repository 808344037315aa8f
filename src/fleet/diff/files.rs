//! The changes to a host's files and values.

use indexmap::IndexMap;

use super::{ChangeKind, Changes};
use crate::facts::evidence::Content;
use crate::facts::snapshot::{Fact, Snapshot};
use crate::facts::stat::Stat;
use crate::parse::secret;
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
        let (old, new) = (&before.file, &after.file);
        let hashes = old.real_hash().zip(new.real_hash());
        let is_rewritten = hashes.is_some_and(|(old, new)| !old.starts_with(new) && !new.starts_with(old));
        if is_rewritten && new.script.is_some() {
            self.push(ChangeKind::ContentChanged, &new.name, "the script itself");
        } else if self.list.len() + self.told_already > listed_before {
            // The values have shown the change.
        } else if old.is_masked() || new.is_masked() {
            let checksums = [old, new].map(|file| file.content().map(Content::checksum_of_real_text));
            if checksums[0] != checksums[1] {
                self.push(ChangeKind::ContentChanged, &new.name, "a masked value, or the file's text");
            }
        } else if is_rewritten {
            self.push(ChangeKind::ContentChanged, &new.name, "the file's text");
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
            // An older survey, or a directory, has the real value. The checksums show whether it changed.
            (Some(old), Some(new)) if secret::is_masked(old) != secret::is_masked(new) => return,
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

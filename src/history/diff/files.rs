//! The changes to a host's files and values.

use indexmap::IndexMap;

use super::change::{ChangeKind, HostChanges};
use crate::facts::evidence::Content;
use crate::facts::snapshot::{Fact, Snapshot};
use crate::facts::stat::Stat;
use crate::parse::secret;
use crate::parse::value::{KeyPath, Node};

fn facts_by_name(snapshot: &Snapshot) -> IndexMap<&str, &Fact> {
    snapshot.facts.iter().map(|fact| (fact.file.name.as_str(), fact)).collect()
}

impl HostChanges<'_> {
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
        let listed_before = self.list.len() + self.already_reported;
        if let (Some(old), Some(new)) = (before.known(), after.known()) {
            self.values(&after.file.name, Some(old), Some(new), &after.root());
        }
        let (old, new) = (&before.file, &after.file);
        let is_reported = self.list.len() + self.already_reported > listed_before
            || before.fault.is_some() != after.fault.is_some();
        let hashes = old.real_hash().zip(new.real_hash());
        let is_rewritten = hashes.is_some_and(|(old, new)| !old.starts_with(new) && !new.starts_with(old));
        let has_other_secrets = match (old.checksums(), new.checksums()) {
            (Some(old), Some(new)) => old.secrets != new.secrets,
            (None, None) => false,
            // An older survey, or a directory, has the real values.
            _ => {
                let [old, new] = [old, new].map(|file| file.content().map(Content::checksum_of_real_text));
                old != new && !is_reported
            }
        };
        let detail = match new.script {
            Some(_) if is_rewritten => "the script itself",
            _ if has_other_secrets => "a masked value",
            None if is_rewritten && !is_reported => "the file's text",
            _ => return,
        };
        self.push(ChangeKind::ContentChanged, &new.name, detail);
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
            // Only the checksums can show whether a value that is masked on one side has changed.
            (Some(old), Some(new)) if secret::is_masked(old) != secret::is_masked(new) => return,
            _ if self.reported_before.covers(file, path, old)
                || self.reported_after.covers(file, path, new) =>
            {
                self.already_reported += 1;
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

//! One host's facts, parsed. Every source of facts ends here, and every rule starts here.

use compact_str::CompactString;
use jiff::Timestamp;

use super::cause::FaultKind;
use super::evidence::{Dialect, Directory, File, Listing};
use super::fault::Fault;
use super::value::FactValue;
use crate::parse::document::{Mapping, Repeat};
use crate::parse::fact::Syntax;
use crate::parse::value::{Entry, KeyPath, Node, Span, is_within};

/// Where the facts came from, which decides what can be checked.
#[derive(Clone, Copy, Debug, Default, Eq, Ord, PartialEq, PartialOrd)]
pub enum Origin {
    /// Deployed on this machine.
    #[default]
    Directory,
    /// Not deployed: owners and times on disk mean nothing.
    Repository,
    Survey,
    /// Kept by Ansible or Puppet: values, and no files.
    Store,
}

#[derive(Debug, Default)]
pub struct Snapshot {
    pub origin: Origin,
    pub dialect: Dialect,
    /// Who collected it.
    pub uid: u32,
    pub directories: Vec<Directory>,
    /// Where two give the same name, the later one wins.
    pub facts: Vec<Fact>,
    /// The files of `host_setup` that differed from the controller's.
    pub outdated_copies: Vec<String>,
    /// When it was taken, unless that is now.
    pub observed: Option<Timestamp>,
    /// Values that a query may ask about, and that no rule looks at.
    pub unaudited: Node,
}

#[derive(Debug)]
pub struct Fact {
    pub file: File,
    /// Its key in `ansible_local`. None in the dialects whose files each hold several top-level facts.
    pub name: Option<CompactString>,
    pub syntax: Syntax,
    pub value: Option<FactValue>,
    pub repeats: Vec<Repeat>,
    pub overridden: Vec<Overridden>,
    pub fault: Option<Fault>,
}

/// A top-level key to which another file gives a different value, and wins.
#[derive(Debug)]
pub struct Overridden {
    pub key: String,
    pub span: Span,
    pub by: String,
}

impl Fact {
    pub fn new(file: File, name: Option<CompactString>) -> Self {
        Self {
            file,
            name,
            syntax: Syntax::default(),
            value: None,
            repeats: Vec::new(),
            overridden: Vec::new(),
            fault: None,
        }
    }

    pub fn root(&self) -> KeyPath<'_> {
        self.name.as_deref().map_or(KeyPath::Root, |name| KeyPath::Key(&KeyPath::Root, name))
    }

    /// The mtime of a static file. That of a script says nothing about what it prints.
    pub fn written_at(&self) -> Option<Timestamp> {
        self.file.stat.as_ref().filter(|_| self.file.script.is_none()).map(|stat| stat.mtime)
    }

    pub fn has_fault(&self, kind: FaultKind) -> bool {
        self.fault.as_ref().is_some_and(|fault| fault.kind() == kind)
    }

    /// The key that it would give if it were not broken or misnamed. It is empty where that could be any.
    fn hidden_key(&self) -> Option<&str> {
        if self.fault.is_some() {
            return Some(self.name.as_deref().unwrap_or_default());
        }
        (self.file.is_ignored() && !self.file.is_backup())
            .then(|| self.file.stem())
            .filter(|stem| !stem.is_empty())
    }

    /// The value, unless a fault makes it meaningless.
    pub fn known(&self) -> Option<&Node> {
        self.value.as_deref().filter(|_| self.fault.is_none())
    }

    /// The top-level keys that it gives.
    pub fn top_level(&self) -> impl Iterator<Item = (&str, &Node)> {
        let named = self.name.as_deref().zip(self.value.as_deref());
        let flat = self.value.as_deref().into_iter().filter(|_| self.name.is_none()).flat_map(Node::entries);
        named.into_iter().chain(flat.map(|entry| (&*entry.key, &entry.node)))
    }
}

impl Snapshot {
    pub fn path(&self, fact: &Fact) -> String {
        fact.file.path(&self.directories)
    }

    /// Why a directory on this machine gave nothing. That makes a host clear, but is likelier the wrong path.
    pub fn absence(&self) -> impl Iterator<Item = String> {
        let is_bare = self.facts.iter().all(|fact| fact.file.is_ignored() && !fact.file.is_backup());
        let directories =
            self.directories.iter().filter(move |_| self.origin == Origin::Directory && is_bare);
        directories.filter_map(|directory| match directory.listing {
            Listing::Missing => Some(format!("{} does not exist", directory.path)),
            Listing::Listed => Some(format!("{} holds no facts", directory.path)),
            Listing::Failed(_) | Listing::TooManyFiles => None,
        })
    }

    /// Whether none of its directories exists.
    pub fn is_nowhere(&self) -> bool {
        !self.directories.is_empty()
            && self.facts.is_empty()
            && self.directories.iter().all(|directory| directory.listing == Listing::Missing)
    }

    pub fn directory_paths(&self) -> Vec<String> {
        self.directories.iter().map(|directory| directory.path.to_string()).collect()
    }

    /// Whether it found nothing, having looked somewhere other than `paths`. That shows nothing to be gone.
    pub fn missed(&self, paths: &[String]) -> bool {
        self.is_nowhere() && !paths.is_empty() && self.directory_paths() != paths
    }

    /// Whether something broken, misnamed or unlisted may hold the key.
    pub fn may_hide(&self, key: &str) -> bool {
        let mut hidden = self.facts.iter().filter_map(Fact::hidden_key);
        self.unlisted().is_some() || hidden.any(|hidden| hidden.is_empty() || is_within(key, hidden))
    }

    /// The first directory that could not be listed, with the cause.
    pub fn unlisted(&self) -> Option<String> {
        self.directories.iter().find_map(Directory::problem)
    }

    /// Every known value under its top-level key.
    pub fn known(&self) -> Node {
        let mut merged = Mapping::default();
        merged.extend(self.unaudited.entries().iter().cloned());
        for (key, node) in self.facts.iter().filter(|fact| fact.fault.is_none()).flat_map(Fact::top_level) {
            merged.insert(Entry::new(key, node.clone()));
        }
        Node::map(merged.entries)
    }
}

//! One fact as a repository holds it.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::tree::{Document, Tree};
use super::variables::UNKNOWN;
use crate::facts::dialect::ansible::SUFFIX;
use crate::facts::stat::Mode;
use crate::parse::jinja::Delimiters;
use crate::parse::value::{Node, Span};
use crate::sys::read;

pub struct Source {
    /// On the host. Parts that cannot be told are `UNKNOWN`.
    pub name: String,
    pub body: Body,
    pub permissions: Permissions,
    pub task: Option<Deployment>,
}

pub enum Body {
    File(PathBuf),
    Template(PathBuf, Delimiters),
    /// Text in the task itself, which Ansible templates.
    Inline(Node),
    /// A file that is not near any facts, so it counts only if it is a freeze.
    Stray(PathBuf),
    Unknown,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Permissions {
    Set(Mode),
    OnDisk,
    /// Taken to suit the content.
    Unknown,
}

pub struct Deployment {
    pub document: Arc<Document>,
    pub span: Span,
    pub owner: Option<String>,
    pub writes: Writes,
}

/// How much of the file a task writes.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Writes {
    Whole,
    /// Through a lookup, which strips the end of the file.
    WholeStripped,
    /// Changes part of a file, and makes it if need be.
    Part,
    PartIfThere,
}

impl Source {
    /// A file that no task deploys. None if it has nothing to do with facts.
    pub fn loose(path: &Path, tree: &Tree, others_are_deployed: bool) -> Option<Self> {
        let (name, directory) = (path.file_name()?.to_string_lossy(), path.parent()?);
        if let Some(stem) = name.strip_suffix(".j2") {
            let body = Body::Template(path.into(), Delimiters::default());
            let template = Self { name: stem.into(), body, permissions: Permissions::Unknown, task: None };
            return stem.ends_with(SUFFIX).then_some(template);
        }
        let body = if name.ends_with(SUFFIX) {
            Body::File(path.into())
        } else if name.starts_with("factsd") {
            return None;
        } else if is_facts_directory(directory, tree) {
            Body::File(path.into())
        } else if is_near_facts(directory, tree) {
            Body::Stray(path.into())
        } else {
            return None;
        };
        // Where tasks deploy facts, one that was not traced may set this file's mode too.
        let permissions = if others_are_deployed { Permissions::Unknown } else { Permissions::OnDisk };
        Some(Self { name: name.into(), body, permissions, task: None })
    }

    pub fn file(&self) -> Option<&Path> {
        match &self.body {
            Body::File(path) | Body::Template(path, _) | Body::Stray(path) => Some(path),
            Body::Inline(_) | Body::Unknown => None,
        }
    }

    pub fn writes(&self) -> Writes {
        self.task.as_ref().map_or(Writes::Whole, |task| task.writes)
    }

    pub fn may_be_named(&self, name: &str) -> bool {
        self.name == name || self.name.contains(UNKNOWN)
    }

    /// Ansible decrypts such a file as it deploys it.
    pub fn is_vaulted(&self) -> bool {
        const HEADER: [u8; 15] = *b"$ANSIBLE_VAULT;";
        let Some(path) = self.file() else { return false };
        let mut head = [0; HEADER.len()];
        read::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok() && head == HEADER
    }
}

fn is_facts_directory(directory: &Path, tree: &Tree) -> bool {
    let whole = std::path::absolute(Path::new(".").join(directory)).unwrap_or_default();
    let is_named_so = whole.ends_with("facts.d") && !whole.ends_with("facter/facts.d");
    is_named_so || tree.bare_roots.contains(directory) && tree.with_facts.contains(directory)
}

fn is_near_facts(directory: &Path, tree: &Tree) -> bool {
    tree.with_facts.contains(directory)
        || tree.bare_roots.contains(directory)
        || directory.iter().any(|part| part == "facts")
}

//! One fact as a repository holds it.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::document::Place;
use super::inventory::is_named_as_an_inventory;
use super::play::UNKNOWN;
use super::tree::Tree;
use crate::facts::dialect::ansible::SUFFIX;
use crate::facts::stat::Mode;
use crate::parse::jinja::Delimiters;
use crate::parse::value::Node;
use crate::sys::read;

#[derive(Clone)]
pub struct Source {
    /// On the host. Parts that cannot be told are `UNKNOWN`.
    pub name: String,
    pub body: Body,
    pub permissions: Permissions,
    pub task: Option<Deployment>,
}

#[derive(Clone)]
pub enum Body {
    File(PathBuf),
    Template(PathBuf, Delimiters),
    /// Text in the task itself, which Ansible templates.
    Inline(Node),
    /// A template made of what several tasks write.
    Built(Vec<Part>),
    /// A file that is not near any facts, so it counts only if it is a freeze.
    Stray(PathBuf),
    Unknown,
}

#[derive(Clone)]
pub struct Part {
    pub text: String,
    pub origin: Origin,
}

#[derive(Clone)]
pub enum Origin {
    /// With the offset at which the part starts.
    File(PathBuf, usize),
    Task(Place),
}

#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub enum Permissions {
    Set(Mode),
    OnDisk,
    /// Taken to suit the content.
    Unknown,
}

#[derive(Clone)]
pub struct Deployment {
    /// Of the first task that writes it, and of the last that sets its mode.
    pub place: Place,
    pub mode_set_at: Place,
    /// On the host.
    pub directory: String,
    pub owner: Option<String>,
    pub writes: Writes,
    /// Whether tasks that are not seen to come before or after these may write to it too.
    pub may_have_more: bool,
    pub hides_its_log: bool,
}

/// How much of the file a task writes.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub enum Writes {
    Whole,
    /// Through a lookup, which strips the end of the file.
    WholeStripped,
    /// The whole of a file that later tasks edit. Another source has it as it ends up.
    Seed,
    /// Changes part of a file, and makes it if need be.
    Part,
    PartIfThere,
}

impl Writes {
    pub fn is_an_edit(self) -> bool {
        matches!(self, Self::Part | Self::PartIfThere)
    }
}

impl Part {
    pub fn of_task(text: String, place: Place) -> Self {
        Self { text, origin: Origin::Task(place) }
    }
}

impl Origin {
    pub fn further_by(&self, length: usize) -> Self {
        match self {
            Self::File(path, offset) => Self::File(path.clone(), offset + length),
            Self::Task(_) => self.clone(),
        }
    }
}

/// With an output for each `UNKNOWN`. None for text that would itself be taken for Jinja.
pub fn as_template(text: &str) -> Option<String> {
    let has_a_tag = ["{{", "{%", "{#", "{\u{1}"].iter().any(|tag| text.contains(tag));
    (!has_a_tag).then(|| text.replace(UNKNOWN, "{{ unknown }}"))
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
        } else if is_near_facts(directory, tree) && !is_named_as_an_inventory(path) {
            Body::Stray(path.into())
        } else {
            return None;
        };
        // Where tasks deploy facts, one that was not traced may set this file's mode too.
        let awaits_a_task = tree.has_tasks && directory.ends_with("files");
        let permissions =
            if others_are_deployed || awaits_a_task { Permissions::Unknown } else { Permissions::OnDisk };
        Some(Self { name: name.into(), body, permissions, task: None })
    }

    pub fn file(&self) -> Option<&Path> {
        match &self.body {
            Body::File(path) | Body::Template(path, _) | Body::Stray(path) => Some(path),
            Body::Inline(_) | Body::Built(_) | Body::Unknown => None,
        }
    }

    pub fn writes(&self) -> Writes {
        self.task.as_ref().map_or(Writes::Whole, |task| task.writes)
    }

    /// Whether only a test deploys it, in the place of a fact that hosts get some other way.
    pub fn is_a_fixture(&self) -> bool {
        let is_for_tests =
            |part: &std::ffi::OsStr| ["molecule", "test", "tests"].iter().any(|name| part == *name);
        self.task.as_ref().is_some_and(|task| task.place.document.path.iter().any(is_for_tests))
    }

    pub fn shown_name(&self) -> String {
        self.name.replace(UNKNOWN, "{{ ... }}")
    }

    /// The text that a task gives it.
    pub fn own_text(&self) -> Option<String> {
        match &self.body {
            Body::Inline(content) => Some(content.to_string()),
            Body::Built(parts) => Some(parts.iter().map(|part| part.text.as_str()).collect()),
            _ => None,
        }
    }

    /// The same for a fact that two plays deploy alike.
    pub fn identity(&self) -> impl Eq + std::hash::Hash + use<> {
        let task = self
            .task
            .as_ref()
            .map(|task| (task.place.identity(), task.directory.clone(), task.owner.clone(), task.writes));
        (self.name.clone(), self.file().map(PathBuf::from), self.own_text(), self.permissions, task)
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

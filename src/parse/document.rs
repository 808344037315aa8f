//! What every reader gives and obeys: a document, a syntax error, and the limits.

use std::collections::HashMap;

use compact_str::CompactString;

use super::lines::Lines;
use super::value::{Entry, KeyPath, Node, Span};

/// Ceilings that keep one bad file from exhausting a host.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, serde::Serialize)]
pub struct Limits {
    /// Bytes in a file or a script's output, and in what it expands to.
    pub size: usize,
    pub depth: usize,
    /// Entries in a directory.
    pub files: usize,
}

impl Limits {
    /// Deeper values would overflow the stack of whatever walks them.
    pub const MAX_DEPTH: usize = 1000;
}

impl Default for Limits {
    fn default() -> Self {
        Self { size: 16 << 20, depth: 200, files: 10_000 }
    }
}

/// A value, and the entries that a later one of the same name replaced.
#[derive(Debug, Default)]
pub struct Document {
    pub root: Node,
    pub repeats: Vec<Repeat>,
}

impl Document {
    pub fn refuse_repeats(&self) -> Result<(), SyntaxError> {
        match self.repeats.first() {
            Some(repeat) => {
                Err(SyntaxError::new(format!("`{}` is written twice", repeat.path), repeat.again))
            }
            None => Ok(()),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Repeat {
    /// The dotted path of the key within its document.
    pub path: String,
    pub lost: Entry,
    /// Where the key is written again.
    pub again: Span,
}

#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub message: String,
    pub span: Span,
}

impl SyntaxError {
    pub fn new(message: impl Into<String>, span: Span) -> Self {
        Self { message: message.into(), span }
    }

    /// `file:line:column: message`
    pub fn in_file(&self, path: impl std::fmt::Display, text: &str) -> anyhow::Error {
        let (line, column) = Lines::new(text).locate(self.span.start as usize);
        anyhow::anyhow!("{path}:{line}:{column}: {}", self.message)
    }
}

/// Builds a mapping as Python and Ruby do: a repeated key keeps its first place and its last value.
#[derive(Default)]
pub struct Mapping {
    pub entries: Vec<Entry>,
    /// Built only once searching the entries one by one would be slow.
    places: Option<HashMap<CompactString, usize>>,
}

impl Mapping {
    pub fn place(&self, key: &str) -> Option<usize> {
        match &self.places {
            Some(places) => places.get(key).copied(),
            None => self.entries.iter().position(|entry| entry.key == key),
        }
    }

    /// Returns the entry that this one replaces.
    pub fn insert(&mut self, entry: Entry) -> Option<Entry> {
        if let Some(place) = self.place(&entry.key) {
            return Some(std::mem::replace(&mut self.entries[place], entry));
        }
        if self.entries.len() >= 32 {
            let index = || self.entries.iter().map(|entry| entry.key.clone()).zip(0..).collect();
            self.places.get_or_insert_with(index).insert(entry.key.clone(), self.entries.len());
        }
        self.entries.push(entry);
        None
    }

    pub fn extend(&mut self, entries: impl IntoIterator<Item = Entry>) {
        for entry in entries {
            self.insert(entry);
        }
    }

    pub(super) fn insert_noting(&mut self, entry: Entry, parent: &KeyPath, repeats: &mut Vec<Repeat>) {
        let again = entry.key_span;
        if let Some(lost) = self.insert(entry) {
            repeats.push(Repeat { path: KeyPath::Key(parent, &lost.key).to_string(), lost, again });
        }
    }
}

//! Finds the secrets in a file that could be parsed. The places of its values say exactly what to mask.

use std::ops::Range;

use super::named::{Kind, Search};
use super::{Secrets, name};
use crate::parse::document::Repeat;
use crate::parse::value::{Entry, KeyPath, Node, Value};

/// Whether the verdict depends on the value at this path, so that it is read as prose under any key.
pub type IsNeeded<'a> = &'a dyn Fn(&KeyPath, &Entry) -> bool;

#[derive(Clone, Copy, Eq, PartialEq)]
enum Reading {
    Secret,
    Other(Kind),
}

struct Walk<'a> {
    text: &'a str,
    is_needed: IsNeeded<'a>,
    secrets: Secrets,
    /// The places of the keys and the scalars.
    seen: Vec<Range<usize>>,
    has_misplaced_key: bool,
}

impl Secrets {
    /// `root` has the file's stem and its value. None if a key is not where its span says, as after some of
    /// Facter's repairs.
    pub fn in_parsed(
        text: &str,
        path: &KeyPath,
        root: &Entry,
        repeats: &[Repeat],
        is_needed: IsNeeded,
    ) -> Option<Self> {
        let mut walk =
            Walk { text, is_needed, secrets: Self::default(), seen: Vec::new(), has_misplaced_key: false };
        let whole = walk.reading_of(path, root, Reading::Other(Kind::Data));
        walk.node(path, &root.node, whole);
        for Repeat { path: dotted, lost, .. } in repeats {
            let reading = if dotted.split('.').any(name::is_secret) { Reading::Secret } else { whole };
            walk.node(&KeyPath::Key(path, dotted), &lost.node, reading);
        }
        walk.search_the_rest();
        (!walk.has_misplaced_key).then(|| Self { is_parsed: true, ..walk.secrets }.with_shapes(text))
    }
}

impl Walk<'_> {
    fn reading_of(&self, path: &KeyPath, entry: &Entry, inherited: Reading) -> Reading {
        match inherited {
            _ if (self.is_needed)(path, entry) && !entry.node.is_map() => Reading::Other(Kind::Prose),
            _ if name::is_secret(&entry.key) => Reading::Secret,
            inherited => inherited,
        }
    }

    fn node(&mut self, path: &KeyPath, node: &Node, reading: Reading) {
        match &node.value {
            Value::Map(entries) => self.mapping(path, entries, reading),
            Value::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    let before = index.checked_sub(1).and_then(|before| items[before].as_str());
                    let reading =
                        if before.is_some_and(name::is_secret_option) { Reading::Secret } else { reading };
                    self.node(&KeyPath::Index(path, index), item, reading);
                }
            }
            _ => self.scalar(node, reading),
        }
    }

    fn mapping(&mut self, path: &KeyPath, entries: &[Entry], inherited: Reading) {
        let names_a_secret = |entry: &Entry| {
            name::names_the_value(&entry.key) && entry.node.as_str().is_some_and(name::is_secret)
        };
        let has_secret_value = entries.iter().any(names_a_secret);
        for entry in entries {
            let written = entry.key_span.slice(self.text);
            let is_in_place = written.trim_matches(['"', '\'']).eq_ignore_ascii_case(&entry.key);
            self.has_misplaced_key |= !is_in_place && !written.contains('\\') && name::is_secret(&entry.key);
            self.seen.push(entry.key_span.range());

            let path = KeyPath::Key(path, &entry.key);
            let is_that_value = has_secret_value && entry.key.eq_ignore_ascii_case("value");
            let reading =
                if is_that_value { Reading::Secret } else { self.reading_of(&path, entry, inherited) };
            self.node(&path, &entry.node, reading);
        }
    }

    fn scalar(&mut self, node: &Node, reading: Reading) {
        let range = node.span.range();
        if self.text.get(range.clone()).is_none() {
            self.has_misplaced_key = true;
            return;
        }
        self.seen.push(range.clone());
        match (reading, &node.value) {
            (_, Value::Bool(_)) => {}
            (Reading::Secret, value) => {
                if matches!(value, Value::Int(_) | Value::BigInt(_) | Value::Float(_)) {
                    self.secrets.json_numbers.push(range.start);
                }
                self.secrets.ranges.push(range);
            }
            (Reading::Other(kind), _) => self.search(range, kind),
        }
    }

    /// Comments, and lines that the parser has passed over.
    fn search_the_rest(&mut self) {
        let (mut done, end) = (0, self.text.len());
        for seen in super::joined(std::mem::take(&mut self.seen)).into_iter().chain(std::iter::once(end..end))
        {
            self.search(done..seen.start, Kind::Data);
            done = seen.end;
        }
    }

    fn search(&mut self, part: Range<usize>, kind: Kind) {
        let Some(text) = self.text.get(part.clone()).filter(|text| text.contains([':', '='])) else { return };
        let found = Search::new(text, kind).values_of_keys().found;
        self.secrets
            .ranges
            .extend(found.iter().map(|range| part.start + range.start..part.start + range.end));
    }
}

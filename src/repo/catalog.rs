//! Every key that the known facts have, for checking the plays that read them.

use std::collections::BTreeMap;

use crate::facts::snapshot::Snapshot;
use crate::freeze::flag;
use crate::parse::fact::Syntax;
use crate::parse::value::Node;

/// What is at one key path, across all the sources or hosts.
#[derive(Default)]
pub struct Catalog {
    pub keys: BTreeMap<String, Catalog>,
    /// Whether these are all the keys that it can have.
    pub is_complete: bool,
    pub is_string_boolean: bool,
    pub is_ini_value: bool,
}

impl Catalog {
    /// `is_whole` says that the facts' values are all there is to them.
    pub fn add(&mut self, snapshot: &Snapshot, is_whole: bool) {
        for fact in &snapshot.facts {
            let Some(name) = &fact.name else { continue };
            let shape = self.child(name);
            if let Some(value) = fact.known() {
                shape.merge(value, fact.syntax);
            }
            if !is_whole || fact.known().is_none() {
                shape.is_complete = false;
            }
        }
    }

    fn child(&mut self, key: &str) -> &mut Self {
        self.keys.entry(key.into()).or_insert_with(|| Self { is_complete: true, ..Self::default() })
    }

    fn merge(&mut self, value: &Node, syntax: Syntax) {
        self.is_complete &= value.is_map();
        self.is_string_boolean |= value.as_str().and_then(flag::boolean_word).is_some();
        self.is_ini_value |= syntax == Syntax::Ini && value.is_scalar();
        for entry in value.entries() {
            self.child(&entry.key).merge(&entry.node, syntax);
        }
    }

    pub fn find<'a>(&self, path: impl IntoIterator<Item = &'a str>) -> Option<&Self> {
        path.into_iter().try_fold(self, |shape, key| shape.keys.get(key))
    }
}

//! Every key that the known facts have, for checking the plays that read them.

use std::collections::BTreeMap;

use super::template::Outline;
use crate::facts::snapshot::{Origin, Snapshot};
use crate::freeze::recognise::flag;
use crate::freeze::recognise::layout::{FIRST, OTHERS, STEM};
use crate::parse::fact::Syntax;
use crate::parse::value::{Node, Value};
use crate::policy::field::Field;

/// What is at one key path, across all the sources or hosts.
#[derive(Default)]
pub struct Catalog {
    pub keys: BTreeMap<String, Catalog>,
    /// Whether these are all the keys that it can have.
    pub is_complete: bool,
    pub is_string_boolean: bool,
    pub is_ini_value: bool,
    /// None until it has been seen.
    kind: Option<Kind>,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Kind {
    Boolean,
    Number,
    Text,
    List,
    Mapping,
    /// Several, or one that only a run would show.
    Unknown,
}

impl Catalog {
    /// One that will have every key there is.
    pub fn complete() -> Self {
        Self { is_complete: true, ..Self::default() }
    }

    /// For the facts of a real host.
    pub fn add(&mut self, snapshot: &Snapshot) {
        self.add_source(snapshot, None, false);
    }

    /// `may_have_more` says that other tasks may add to the facts.
    pub fn add_source(&mut self, snapshot: &Snapshot, outline: Option<&Outline>, may_have_more: bool) {
        let is_partial = may_have_more || outline.is_some_and(|outline| outline.is_partial);
        for fact in &snapshot.facts {
            let Some(name) = &fact.name else { continue };
            let shape = self.child(name);
            if let Some(value) = fact.known() {
                shape.merge(value, fact.syntax, outline);
            }
            let is_run_here = fact.file.script.is_some() && snapshot.origin == Origin::Repository;
            if is_partial || is_run_here || fact.known().is_none() {
                shape.is_complete = false;
            }
            // A branch that is not read may give a key another type, but INI has only one.
            if fact.known().is_none() || is_partial && fact.syntax == Syntax::Json {
                shape.kind = Some(Kind::Unknown);
            }
        }
    }

    /// `freeze` adds its fields to `exception.fact`, whatever the repository deploys there.
    pub fn allow_for_freezes(&mut self) {
        let Some(exception) = self.keys.get_mut(STEM) else { return };
        exception.child(OTHERS).is_complete = false;
        let first = exception.child(FIRST);
        for name in Field::ALL.map(Field::name).into_iter().chain(["frozen"]) {
            first.child(name);
        }
    }

    fn child(&mut self, key: &str) -> &mut Self {
        self.keys.entry(key.into()).or_insert_with(Self::complete)
    }

    fn merge(&mut self, value: &Node, syntax: Syntax, outline: Option<&Outline>) {
        let is_rendered = |span| outline.is_some_and(|outline| outline.touches(span));
        let kind = match value.value {
            Value::Text(_) => Kind::Text,
            Value::List(_) => Kind::List,
            Value::Map(_) => Kind::Mapping,
            _ if is_rendered(value.span)
                && outline.is_some_and(|outline| outline.boolean_at(value.span).is_none()) =>
            {
                Kind::Unknown
            }
            Value::Bool(_) => Kind::Boolean,
            Value::Int(_) | Value::BigInt(_) | Value::Float(_) => Kind::Number,
            Value::Null => Kind::Unknown,
        };
        self.kind = Some(if self.kind.is_none_or(|known| known == kind) { kind } else { Kind::Unknown });
        self.is_complete &= value.is_map();
        self.is_string_boolean |= value.as_str().and_then(flag::boolean_word).is_some();
        self.is_ini_value |= syntax == Syntax::Ini && value.is_scalar();
        for entry in value.entries() {
            if is_rendered(entry.key_span) {
                self.is_complete = false;
            } else {
                self.child(&entry.key).merge(&entry.node, syntax, outline);
            }
        }
    }

    pub fn find<'a>(&self, path: impl IntoIterator<Item = &'a str>) -> Option<&Self> {
        path.into_iter().try_fold(self, |shape, key| shape.keys.get(key))
    }

    /// Unknown also where anything on the way to it is.
    pub fn kind_at<'a>(&self, path: impl IntoIterator<Item = &'a str>) -> Kind {
        let is_known = |shape: &&Self| shape.kind != Some(Kind::Unknown);
        let shape = path.into_iter().try_fold(self, |shape, key| shape.keys.get(key).filter(is_known));
        shape.and_then(|shape| shape.kind).unwrap_or(Kind::Unknown)
    }

    pub fn has_a_key(&self, is_wanted: &impl Fn(&str) -> bool) -> bool {
        self.keys.iter().any(|(key, shape)| is_wanted(key) || shape.has_a_key(is_wanted))
    }
}

impl Kind {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Boolean => "a boolean",
            Self::Number => "a number",
            Self::Text => "a string",
            Self::List => "a list",
            Self::Mapping => "a mapping",
            Self::Unknown => "a value",
        }
    }
}

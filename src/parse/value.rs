//! A fact's value, with the place in its file that each part came from.

use std::fmt::{self, Write};
use std::ops::Range;

use compact_str::CompactString;

use super::text::MASK;

/// A range of bytes in the text that a value was read from. Empty where there was no text.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        let narrow = |offset| u32::try_from(offset).unwrap_or(u32::MAX);
        Self { start: narrow(start), end: narrow(end) }
    }

    /// The place of `part`, which must be a slice of `text`.
    pub fn of(part: &str, text: &str) -> Self {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        Self::new(start, start + part.len())
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn slice(self, text: &str) -> &str {
        text.get(self.range()).unwrap_or_default()
    }
}

/// Python's data model: integers of any size, `NaN`, and mappings that keep their order.
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    BigInt(Box<str>),
    Float(f64),
    Text(CompactString),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub value: Value,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: CompactString,
    pub key_span: Span,
    pub node: Node,
}

impl Entry {
    pub fn new(key: impl Into<CompactString>, node: impl Into<Node>) -> Self {
        Self { key: key.into(), key_span: Span::default(), node: node.into() }
    }
}

impl Node {
    pub fn text(text: impl Into<CompactString>) -> Self {
        Value::Text(text.into()).into()
    }

    pub fn map(entries: impl IntoIterator<Item = Entry>) -> Self {
        Value::Map(entries.into_iter().collect()).into()
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_scalar(&self) -> bool {
        !self.is_map() && !self.is_list()
    }

    /// A mapping's entries; none for any other value.
    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    /// A list's items; none for any other value.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// A list's items, or any other value as a list of one.
    pub fn one_or_many(&self) -> &[Node] {
        if self.is_list() { self.items() } else { std::slice::from_ref(self) }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.node)
    }

    pub fn entries_mut(&mut self) -> &mut [Entry] {
        match &mut self.value {
            Value::Map(entries) => entries,
            _ => &mut [],
        }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        self.entries_mut().iter_mut().find(|entry| entry.key == key).map(|entry| &mut entry.node)
    }

    /// Replaces a mapping's entry where it stands, or adds it. Any other value becomes a mapping.
    pub fn set(&mut self, key: &str, node: Node) {
        match &mut self.value {
            Value::Map(entries) => match entries.iter_mut().find(|entry| entry.key == key) {
                Some(entry) => entry.node = node,
                None => entries.push(Entry::new(key, node)),
            },
            other => *other = Value::Map(vec![Entry::new(key, node)]),
        }
    }

    /// A mapping's entries, by value; none for any other value.
    pub fn into_entries(self) -> Vec<Entry> {
        match self.value {
            Value::Map(entries) => entries,
            _ => Vec::new(),
        }
    }

    /// A list's items, by value; none for any other value.
    pub fn into_items(self) -> Vec<Node> {
        match self.value {
            Value::List(items) => items,
            _ => Vec::new(),
        }
    }

    /// Removes a mapping's entry.
    pub fn take(&mut self, key: &str) -> Option<Node> {
        let Value::Map(entries) = &mut self.value else { return None };
        Some(entries.remove(entries.iter().position(|entry| entry.key == key)?).node)
    }

    /// Follows a dotted path. A key that holds dots itself beats a nested one; digits index a list.
    pub fn dig(&self, path: &str) -> Option<&Node> {
        let step = |name: &str| self.get(name).or_else(|| self.items().get(name.parse::<usize>().ok()?));
        step(path).or_else(|| {
            path.rmatch_indices('.').find_map(|(dot, _)| step(&path[..dot])?.dig(&path[dot + 1..]))
        })
    }

    /// Whether this value, or any value inside it, passes the test.
    pub fn any(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(self)
            || self.items().iter().any(|item| item.any(test))
            || self.entries().iter().any(|entry| entry.node.any(test))
    }

    /// What a person would call this kind of value.
    pub fn kind(&self) -> &'static str {
        match self.value {
            Value::Null => "null",
            Value::Bool(_) => "a boolean",
            Value::Int(_) | Value::BigInt(_) | Value::Float(_) => "a number",
            Value::Text(_) => "a string",
            Value::List(_) => "a list",
            Value::Map(_) => "a mapping",
        }
    }

    /// One line of JSON in Python's dialect. Ansible splits a module's output into lines at characters
    /// such as U+2028, so all but ASCII and the mask of secrets is escaped.
    pub fn to_json(&self) -> String {
        Json { node: self, indent: None }.to_string()
    }

    pub fn to_pretty_json(&self) -> String {
        Json { node: self, indent: Some(0) }.to_string()
    }

    /// Strict JSON. A number that it cannot hold becomes the nearest float, or failing that, text.
    pub fn to_serde(&self) -> serde_json::Value {
        let float = |number: Option<f64>| {
            number.and_then(serde_json::Number::from_f64).map_or_else(|| self.to_json().into(), Into::into)
        };
        match &self.value {
            Value::Null => serde_json::Value::Null,
            Value::Bool(truth) => (*truth).into(),
            Value::Int(number) => (*number).into(),
            Value::BigInt(digits) => float(digits.parse().ok()),
            Value::Float(number) => float(Some(*number)),
            Value::Text(text) => text.as_str().into(),
            Value::List(items) => items.iter().map(Node::to_serde).collect(),
            Value::Map(entries) => entries.iter().map(|entry| (&*entry.key, entry.node.to_serde())).collect(),
        }
    }
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        Self { value, span: Span::default() }
    }
}

impl From<serde_json::Value> for Node {
    fn from(json: serde_json::Value) -> Self {
        use serde_json::Value as Serde;
        Node::from(match json {
            Serde::Null => Value::Null,
            Serde::Bool(truth) => Value::Bool(truth),
            Serde::Number(number) => {
                number.as_i64().map_or_else(|| Value::Float(number.as_f64().unwrap_or(f64::NAN)), Value::Int)
            }
            Serde::String(text) => Value::Text(text.into()),
            Serde::Array(items) => Value::List(items.into_iter().map(Node::from).collect()),
            Serde::Object(map) => {
                Value::Map(map.into_iter().map(|(key, json)| Entry::new(key, json)).collect())
            }
        })
    }
}

/// Values are equal wherever they were written.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.to_json() == other.to_json()
    }
}

/// Text as it is; anything else as JSON.
impl fmt::Display for Node {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.as_str() {
            Some(text) => out.write_str(text),
            None => Json { node: self, indent: None }.fmt(out),
        }
    }
}

struct Json<'a> {
    node: &'a Node,
    indent: Option<usize>,
}

impl Json<'_> {
    fn members<'m>(
        &self,
        out: &mut fmt::Formatter,
        [open, close]: [char; 2],
        members: impl Iterator<Item = (Option<&'m str>, &'m Node)>,
    ) -> fmt::Result {
        let indent = self.indent.map(|width| width + 2);
        let mut empty = true;
        out.write_char(open)?;
        for (key, node) in members {
            if !empty {
                out.write_char(',')?;
            }
            match indent {
                Some(width) => write!(out, "\n{:width$}", "")?,
                None if !empty => out.write_char(' ')?,
                None => {}
            }
            if let Some(key) = key {
                write_string(out, key)?;
                out.write_str(": ")?;
            }
            fmt::Display::fmt(&Json { node, indent }, out)?;
            empty = false;
        }
        if let (Some(width), false) = (self.indent, empty) {
            write!(out, "\n{:width$}", "")?;
        }
        out.write_char(close)
    }
}

impl fmt::Display for Json<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.node.value {
            Value::Null => out.write_str("null"),
            Value::Bool(truth) => write!(out, "{truth}"),
            Value::Int(number) => write!(out, "{number}"),
            Value::BigInt(digits) => out.write_str(digits),
            Value::Float(number) if number.is_infinite() => {
                out.write_str(if *number < 0.0 { "-Infinity" } else { "Infinity" })
            }
            Value::Float(number) => write!(out, "{number:?}"),
            Value::Text(text) => write_string(out, text),
            Value::List(items) => self.members(out, ['[', ']'], items.iter().map(|item| (None, item))),
            Value::Map(entries) => {
                self.members(out, ['{', '}'], entries.iter().map(|entry| (Some(&*entry.key), &entry.node)))
            }
        }
    }
}

fn write_string(out: &mut fmt::Formatter, text: &str) -> fmt::Result {
    out.write_char('"')?;
    for character in text.chars() {
        match character {
            '"' | '\\' => write!(out, "\\{character}")?,
            '\n' => out.write_str("\\n")?,
            '\r' => out.write_str("\\r")?,
            '\t' => out.write_str("\\t")?,
            ' '..='~' | MASK => out.write_char(character)?,
            _ => {
                for unit in character.encode_utf16(&mut [0; 2]) {
                    write!(out, "\\u{unit:04x}")?;
                }
            }
        }
    }
    out.write_char('"')
}

/// The way from a fact to one of its values. It lives on the stack and is only spelt out for a finding.
#[derive(Clone, Copy)]
pub enum KeyPath<'a> {
    Root,
    Key(&'a KeyPath<'a>, &'a str),
    Index(&'a KeyPath<'a>, usize),
}

impl KeyPath<'_> {
    /// The nearest key on the way back to the root.
    pub fn last_key(&self) -> Option<&str> {
        match self {
            Self::Root => None,
            Self::Key(_, key) => Some(key),
            Self::Index(parent, _) => parent.last_key(),
        }
    }

    /// The path with `*` for each list index, which the same key of every record in a list shares.
    pub fn shape(&self) -> String {
        match self {
            Self::Root => String::new(),
            Self::Key(parent, key) => format!("{}.{key}", parent.shape()),
            Self::Index(parent, _) => format!("{}.*", parent.shape()),
        }
    }
}

impl fmt::Display for KeyPath<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Key(Self::Root, key) => out.write_str(key),
            Self::Index(Self::Root, index) => write!(out, "{index}"),
            Self::Key(parent, key) => write!(out, "{parent}.{key}"),
            Self::Index(parent, index) => write!(out, "{parent}.{index}"),
        }
    }
}

/// Calls `visit` with the path and node of each mapping in `node`, outermost first.
pub fn each_mapping<'n>(node: &'n Node, path: &KeyPath, visit: &mut impl FnMut(&KeyPath, &'n Node)) {
    match &node.value {
        Value::Map(entries) => {
            visit(path, node);
            for entry in entries.iter().filter(|entry| !entry.node.is_scalar()) {
                each_mapping(&entry.node, &KeyPath::Key(path, &entry.key), visit);
            }
        }
        Value::List(items) => {
            for (index, item) in items.iter().enumerate().filter(|(_, item)| !item.is_scalar()) {
                each_mapping(item, &KeyPath::Index(path, index), visit);
            }
        }
        _ => {}
    }
}

/// Whether a dotted path is `outer`, or leads into it.
pub fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

//! YAML into values with positions. How a plain scalar is typed is the caller's choice.

use std::collections::HashMap;

use granit_parser::{Event, Parser, ScalarStyle, StrInput};

use super::document::{Document, Limits, Mapping, Repeat, SyntaxError};
use super::value::{Entry, KeyPath, Node, Span, Value};

/// Types an unquoted scalar, or says why it cannot be read.
pub type Resolver = fn(&str) -> Result<Value, &'static str>;

/// The first document of `text`, or null if it has none.
pub fn parse(text: &str, resolve: Resolver, limits: Limits) -> Result<Document, SyntaxError> {
    let mut reader = Reader {
        events: Parser::new_from_str(text),
        resolve,
        anchors: HashMap::new(),
        repeats: Vec::new(),
        made: 0,
        copies_left: limits.size,
    };
    loop {
        match reader.next()? {
            (Event::StreamStart { .. } | Event::DocumentStart { .. }, _) => {}
            (Event::StreamEnd { .. }, _) => return Ok(Document::default()),
            (event, span) => {
                let root = reader.node(event, span, &KeyPath::Root, limits.depth)?;
                reader.next()?;
                return Ok(Document { root, repeats: reader.repeats });
            }
        }
    }
}

/// Whether anything but comments follows the first document.
pub fn has_second_document(text: &str) -> bool {
    let events = Parser::new_from_str(text).map_while(Result::ok);
    let mut later = events.skip_while(|(event, _)| !matches!(event, Event::DocumentEnd { .. }));
    later.any(|(event, span)| event.is_node() && !span.is_empty())
}

struct Anchor {
    node: Node,
    bytes: usize,
    depth: usize,
}

struct Reader<'a> {
    events: Parser<'a, StrInput<'a>>,
    resolve: Resolver,
    anchors: HashMap<usize, Anchor>,
    repeats: Vec<Repeat>,
    /// Bytes of values built so far.
    made: usize,
    /// Bytes that anchors, aliases and keys that are not scalars may still copy.
    copies_left: usize,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), SyntaxError> {
        match self.events.next() {
            Some(Ok((event, span))) => {
                let range = span.byte_range().unwrap_or_default();
                Ok((event, Span::new(range.start, range.end)))
            }
            Some(Err(error)) => {
                let at = error.marker().byte_offset().unwrap_or(0);
                Err(SyntaxError::new(format!("not valid YAML: {}", error.info()), Span::new(at, at + 1)))
            }
            None => Err(SyntaxError::new("not valid YAML: it is cut short", Span::default())),
        }
    }

    fn copy(&mut self, bytes: usize, span: Span) -> Result<(), SyntaxError> {
        let refusal = || SyntaxError::new("its YAML aliases or keys expand beyond the size limit", span);
        self.copies_left = self.copies_left.checked_sub(bytes).ok_or_else(refusal)?;
        Ok(())
    }

    fn node(
        &mut self,
        event: Event,
        span: Span,
        path: &KeyPath,
        depth_left: usize,
    ) -> Result<Node, SyntaxError> {
        let too_deep = || SyntaxError::new("nested too deeply", span);
        let (before, anchor) = (self.made, event.anchor_id());
        self.made += size_of::<Entry>();
        let value = match event {
            Event::Alias { anchor_id, .. } => {
                let unknown = || SyntaxError::new("a YAML alias refers to itself", span);
                let &Anchor { bytes, depth, .. } = self.anchors.get(&anchor_id).ok_or_else(unknown)?;
                if depth > depth_left {
                    return Err(too_deep());
                }
                self.copy(bytes, span)?;
                self.made += bytes;
                return Ok(self.anchors[&anchor_id].node.clone());
            }
            Event::Scalar { value, style, tag, .. } => {
                self.made += value.len();
                match tag.as_ref().map(|tag| tag.suffix()) {
                    // Ansible never templates these, so their text must not be taken for Jinja.
                    Some("vault" | "unsafe") => Value::Null,
                    Some("str") => Value::Text(value.into()),
                    _ if matches!(style, ScalarStyle::Plain { .. }) => {
                        (self.resolve)(&value).map_err(|why| SyntaxError::new(why, span))?
                    }
                    _ => Value::Text(value.into()),
                }
            }
            Event::SequenceStart { .. } | Event::MappingStart { .. } if depth_left == 0 => {
                return Err(too_deep());
            }
            Event::SequenceStart { tag, .. } => {
                unless_unsafe(self.list(path, depth_left - 1)?, tag.as_deref())
            }
            Event::MappingStart { tag, .. } => {
                unless_unsafe(self.mapping(path, depth_left - 1)?, tag.as_deref())
            }
            _ => return Err(SyntaxError::new("not valid YAML: a value is missing", span)),
        };
        let node = Node { value, span };
        if let Some(anchor) = anchor {
            let bytes = self.made - before;
            self.copy(bytes, span)?;
            self.anchors.insert(anchor, Anchor { node: node.clone(), bytes, depth: depth(&node) });
        }
        Ok(node)
    }

    fn list(&mut self, path: &KeyPath, depth_left: usize) -> Result<Value, SyntaxError> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(Value::List(items)),
                (event, span) => {
                    items.push(self.node(event, span, &KeyPath::Index(path, items.len()), depth_left)?)
                }
            }
        }
    }

    fn mapping(&mut self, path: &KeyPath, depth_left: usize) -> Result<Value, SyntaxError> {
        let (mut mapping, mut merged) = (Mapping::default(), Vec::new());
        loop {
            let (event, key_span) = self.next()?;
            if matches!(event, Event::MappingEnd { .. }) {
                break;
            }
            let written = self.node(event, key_span, path, depth_left)?;
            let key = compact_str::format_compact!("{written}");
            if !written.is_scalar() {
                // Such a key is spelt as JSON, whose escapes double with each key that holds it.
                self.copy(key.len(), key_span)?;
                self.made += key.len();
            }
            let (event, span) = self.next()?;
            let node = self.node(event, span, &KeyPath::Key(path, &key), depth_left)?;
            if key == "<<" && !node.is_scalar() {
                merged.extend(node.one_or_many().iter().flat_map(Node::entries).cloned());
            } else {
                mapping.insert_noting(Entry { key, key_span, node }, path, &mut self.repeats);
            }
        }
        for entry in merged {
            if mapping.place(&entry.key).is_none() {
                mapping.insert(entry);
            }
        }
        Ok(Value::Map(mapping.entries))
    }
}

fn unless_unsafe(value: Value, tag: Option<&granit_parser::Tag>) -> Value {
    if tag.is_some_and(|tag| tag.suffix() == "unsafe") { Value::Null } else { value }
}

fn depth(node: &Node) -> usize {
    let inner = node.items().iter().chain(node.entries().iter().map(|entry| &entry.node));
    usize::from(!node.is_scalar()) + inner.map(depth).max().unwrap_or(0)
}

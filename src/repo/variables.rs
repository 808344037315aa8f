//! The variables whose value can be told without running a play, and text with those filled in.

use std::collections::HashMap;

use super::tree::Tree;
use crate::parse::jinja::{self, Expr, Kind, Role};
use crate::parse::value::{Entry, Node, Value};

/// Stands for text that cannot be known.
pub const UNKNOWN: char = '\u{1}';

/// None for one that is registered or looped over, or has several values.
pub struct Variables(HashMap<String, Option<Node>>);

impl Variables {
    pub fn of(tree: &Tree) -> Self {
        let mut variables = Self(HashMap::new());
        for root in tree.documents.iter().flat_map(|document| &document.root) {
            variables.define_all(root);
            variables.find_in_tasks(root);
        }
        variables
    }

    fn define_all(&mut self, mapping: &Node) {
        for entry in mapping.entries() {
            let known = self.0.entry(entry.key.to_string()).or_insert_with(|| Some(entry.node.clone()));
            if known.as_ref() != Some(&entry.node) {
                *known = None;
            }
        }
    }

    fn define_as_unknown(&mut self, name: Option<&Node>) {
        if let Some(name) = name {
            self.0.insert(name.to_string(), None);
        }
    }

    fn find_in_tasks(&mut self, tasks: &Node) {
        for entry in tasks.items().iter().flat_map(Node::entries) {
            match entry.key.rsplit('.').next() {
                Some("vars" | "set_fact") => self.define_all(&entry.node),
                Some("register") => self.define_as_unknown(Some(&entry.node)),
                Some("loop_control") => self.define_as_unknown(entry.node.get("loop_var")),
                _ => self.find_in_tasks(&entry.node),
            }
        }
    }

    /// Those whose one value is text.
    pub fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(|(name, value)| Some((name.as_str(), value.as_ref()?.as_str()?)))
    }

    pub fn defines(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }
}

/// The repository's variables, and those of one turn of one task.
#[derive(Clone)]
pub struct Known<'a> {
    pub variables: &'a Variables,
    pub local: Vec<(String, Node)>,
}

impl Known<'_> {
    const DEPTH: usize = 6;
    const STEPS: usize = 1000;
    const LONGEST: usize = 4096;

    /// None if it is wholly unknown. A part of some text that is unknown is `UNKNOWN`.
    pub fn resolve(&self, node: &Node) -> Option<Node> {
        self.render(node, Self::DEPTH, &mut { Self::STEPS })
    }

    pub fn text(&self, node: &Node) -> String {
        self.resolve(node).map_or_else(|| UNKNOWN.into(), |known| known.to_string())
    }

    pub fn text_of(&self, expr: &Expr) -> String {
        self.part(expr, Self::DEPTH, &mut { Self::STEPS })
    }

    /// `steps` bounds the work that variables made of variables can cause.
    fn render(&self, node: &Node, depth: usize, steps: &mut usize) -> Option<Node> {
        let Some(text) = node.as_str().filter(|text| text.contains("{{") || text.contains("{%")) else {
            return Some(node.clone());
        };
        let depth = depth.checked_sub(1)?;
        let mut pieces = jinja::template(text, Default::default()).ok()?;
        pieces.retain(|piece| piece.role != Role::Text || piece.span.start < piece.span.end);
        let mut rendered = String::new();
        for piece in &pieces {
            match (piece.role, piece.expressions.first()) {
                (Role::Text, _) => rendered.push_str(piece.span.slice(text)),
                (Role::Output, Some(expr)) if pieces.len() == 1 => return self.evaluate(expr, depth, steps),
                (Role::Output, Some(expr)) => rendered.push_str(&self.part(expr, depth, steps)),
                _ => return None,
            }
        }
        (rendered.len() <= Self::LONGEST).then(|| Node::text(rendered))
    }

    fn part(&self, expr: &Expr, depth: usize, steps: &mut usize) -> String {
        self.evaluate(expr, depth, steps)
            .filter(Node::is_scalar)
            .map_or_else(|| UNKNOWN.into(), |known| known.to_string())
    }

    fn evaluate(&self, expr: &Expr, depth: usize, steps: &mut usize) -> Option<Node> {
        *steps = steps.checked_sub(1)?;
        let mut part = |index: usize| self.evaluate(expr.parts.get(index)?, depth, steps);
        let found = match &expr.kind {
            Kind::Literal(value) => return Some(value.clone().into()),
            Kind::Name(name) => match self.local.iter().rfind(|(local, _)| local == name) {
                Some((_, node)) => node.clone(),
                None => self.variables.0.get(name)?.clone()?,
            },
            Kind::Attribute(name) => part(0)?.dig(name)?.clone(),
            Kind::Item => part(0)?.dig(&part(1)?.to_string())?.clone(),
            Kind::List => Value::List((0..expr.parts.len()).map(part).collect::<Option<_>>()?).into(),
            Kind::Operator("~" | "+") => {
                Node::text(self.part(&expr.parts[0], depth, steps) + &self.part(&expr.parts[1], depth, steps))
            }
            Kind::Filter(name) => match (name.as_str(), &expr.parts[0].kind) {
                // The default counts only where a known mapping is seen to lack the key.
                ("default" | "d", Kind::Attribute(key)) => {
                    let mapping =
                        self.evaluate(&expr.parts[0].parts[0], depth, steps).filter(Node::is_map)?;
                    mapping.get(key).cloned().or_else(|| self.evaluate(expr.parts.get(1)?, depth, steps))?
                }
                ("default" | "d" | "string" | "list" | "trim", _) => part(0)?,
                ("path_join", _) => {
                    Node::text(Vec::from_iter(part(0)?.items().iter().map(ToString::to_string)).join("/"))
                }
                ("dict2items", _) => Value::List(pairs(&part(0)?)).into(),
                ("basename", _) => Node::text(part(0)?.as_str()?.rsplit('/').next()?),
                _ => return None,
            },
            _ => return None,
        };
        self.render(&found, depth, steps)
    }
}

/// A mapping's entries as a loop gets them.
pub fn pairs(mapping: &Node) -> Vec<Node> {
    let pair = |entry: &Entry| {
        Node::map([Entry::new("key", Node::text(entry.key.clone())), Entry::new("value", entry.node.clone())])
    };
    mapping.entries().iter().map(pair).collect()
}

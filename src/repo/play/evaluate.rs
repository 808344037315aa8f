//! Works out the values that can be told without running a play.

use std::cell::Cell;

use super::UNKNOWN;
use super::scope::{Lookup, Scope};
use crate::freeze::recognise::flag;
use crate::parse::jinja::{self, Expr, Kind, Role};
use crate::parse::value::{Entry, Node, Value};

/// Bounds the work that variables made of variables can cause.
const MOST_STEPS: usize = 1000;
const MOST_DEPTH: usize = 12;
const LONGEST_TEXT: usize = 1 << 16;

pub fn is_templated(text: &str) -> bool {
    text.contains("{{") || text.contains("{%")
}

impl<'a> Scope<'a> {
    /// None if it is wholly unknown. A part of some text that is unknown is `UNKNOWN`.
    pub fn resolve(&self, node: &'a Node) -> Option<&'a Node> {
        Evaluation::new(self).render(node)
    }

    pub fn text(&self, node: &'a Node) -> String {
        as_text(self.resolve(node))
    }

    pub fn value_of(&self, expr: &Expr) -> Option<&'a Node> {
        Evaluation::new(self).evaluate(expr)
    }

    /// Whether a bare condition holds, if that can be told.
    pub fn holds(&self, condition: &str) -> Option<bool> {
        Evaluation::new(self).truth(&jinja::expression(condition).ok()?)
    }
}

pub(super) fn as_text(value: Option<&Node>) -> String {
    match value.filter(|value| value.is_scalar() && !value.is_null()) {
        Some(Node { value: Value::Bool(truth), .. }) => if *truth { "True" } else { "False" }.into(),
        Some(value) => value.to_string(),
        None => UNKNOWN.into(),
    }
}

pub(super) struct Evaluation<'s, 'a> {
    pub scope: &'s Scope<'a>,
    steps_left: Cell<usize>,
    depth: Cell<usize>,
}

impl<'s, 'a> Evaluation<'s, 'a> {
    fn new(scope: &'s Scope<'a>) -> Self {
        Self { scope, steps_left: Cell::new(MOST_STEPS), depth: Cell::new(0) }
    }

    pub fn render(&self, node: &'a Node) -> Option<&'a Node> {
        let Some(text) = node.as_str().filter(|text| is_templated(text)) else { return Some(node) };
        if self.depth.get() == MOST_DEPTH {
            return None;
        }
        self.depth.update(|depth| depth + 1);
        let rendered = self.render_text(text);
        self.depth.update(|depth| depth - 1);
        rendered
    }

    fn render_text(&self, text: &str) -> Option<&'a Node> {
        let mut pieces = jinja::template(text, Default::default()).ok()?;
        pieces.retain(|piece| piece.role != Role::Text || piece.span.start < piece.span.end);
        let mut rendered = String::new();
        for piece in &pieces {
            match (piece.role, piece.expressions.first()) {
                (Role::Text, _) => rendered.push_str(piece.span.slice(text)),
                (Role::Output, Some(expr)) if pieces.len() == 1 => return self.evaluate(expr),
                (Role::Output, Some(expr)) => rendered.push_str(&as_text(self.evaluate(expr))),
                _ => return None,
            }
        }
        self.keep_text(rendered)
    }

    pub fn keep_text(&self, text: String) -> Option<&'a Node> {
        self.scope.keep(Node::text(Some(text).filter(|text| text.len() <= LONGEST_TEXT)?))
    }

    pub fn evaluate(&self, expr: &Expr) -> Option<&'a Node> {
        match self.find(expr) {
            Lookup::Value(value) => self.render(value),
            Lookup::Unknown | Lookup::Undefined => None,
        }
    }

    /// Tells a value that is surely not there from one that is not known.
    fn find(&self, expr: &Expr) -> Lookup<'a> {
        let Some(left) = self.steps_left.get().checked_sub(1) else { return Lookup::Unknown };
        self.steps_left.set(left);
        let key = match (&expr.kind, &expr.parts[..]) {
            (Kind::Name(name), _) => return self.scope.look_up(name),
            (Kind::Attribute(name), _) => name.clone(),
            (Kind::Item, [_, key]) => as_text(self.evaluate(key)),
            _ => return self.compute(expr).map_or(Lookup::Unknown, Lookup::Value),
        };
        let Some(container) = self.evaluate(&expr.parts[0]).filter(|_| !key.contains(UNKNOWN)) else {
            return Lookup::Unknown;
        };
        match self.scope.get(container, &key) {
            Some(value) => Lookup::Value(value),
            None if container.is_map() => Lookup::Undefined,
            None => Lookup::Unknown,
        }
    }

    fn compute(&self, expr: &Expr) -> Option<&'a Node> {
        match (&expr.kind, &expr.parts[..]) {
            (Kind::Literal(value), _) => self.scope.keep(value.clone()),
            (Kind::List, parts) => {
                let item =
                    |part| self.evaluate(part).cloned().unwrap_or_else(|| Node::text(UNKNOWN.to_string()));
                self.scope.keep(Value::List(parts.iter().map(item).collect()))
            }
            (Kind::Operator(operator @ ("~" | "+")), [left, right]) => self.add(operator, left, right),
            (Kind::Conditional, [test, yes, no]) => self.evaluate(if self.truth(test)? { yes } else { no }),
            (Kind::Filter(name), [input, arguments @ ..]) => self.filter(name, input, arguments),
            (Kind::Call, [Expr { kind: Kind::Name(function), .. }, arguments @ ..]) => {
                self.call(function, arguments)
            }
            _ => None,
        }
    }

    fn add(&self, operator: &str, left: &Expr, right: &Expr) -> Option<&'a Node> {
        let (left, right) = (self.evaluate(left), self.evaluate(right));
        if operator == "~" || [left, right].iter().flatten().any(|side| side.as_str().is_some()) {
            return self.keep_text(as_text(left) + &as_text(right));
        }
        let (left, right) = left.zip(right).filter(|(left, right)| left.is_list() && right.is_list())?;
        self.scope.keep(Value::List([left.items(), right.items()].concat()))
    }

    fn filter(&self, name: &str, input: &Expr, arguments: &[Expr]) -> Option<&'a Node> {
        if let ("default" | "d", [fallback, ..]) = (name, arguments) {
            return match self.find(input) {
                Lookup::Value(value) if arguments.len() == 1 => self.render(value),
                Lookup::Value(value) => self.render(value).filter(|value| is_truthy(value) == Some(true)),
                Lookup::Undefined => self.evaluate(fallback),
                Lookup::Unknown => None,
            };
        }
        let value = self.evaluate(input)?;
        let text = as_text(Some(value));
        match (name, arguments) {
            ("default" | "d" | "mandatory", _) => Some(value),
            ("list", []) => Some(value).filter(|value| value.is_list()),
            ("dict2items", []) => self.scope.keep(Value::List(pairs(value))),
            ("flatten", _) => {
                self.scope.keep(Value::List(self.flattened(value).into_iter().cloned().collect()))
            }
            ("path_join", []) => {
                let parts: Vec<String> =
                    value.items().iter().map(|item| as_text(self.render(item))).collect();
                self.keep_text(parts.join("/"))
            }
            ("string", []) => self.keep_text(text),
            ("trim", []) => self.keep_text(text.trim().into()),
            ("lower", []) => self.keep_text(text.to_lowercase()),
            ("basename", []) => self.keep_text(text.rsplit('/').next()?.into()),
            ("dirname", []) => self.keep_text(text.rsplit_once('/')?.0.into()),
            ("replace", [from, to]) => self.keep_text(text.replace(from.as_text()?, to.as_text()?)),
            _ => None,
        }
    }

    /// The items of a list, in which an item that is a list stands for its own items.
    pub fn flattened(&self, list: &'a Node) -> Vec<&'a Node> {
        let items_of = |item: &'a Node| self.render(item).unwrap_or(item).one_or_many();
        list.one_or_many().iter().flat_map(items_of).collect()
    }

    fn truth(&self, expr: &Expr) -> Option<bool> {
        let known = |part| self.evaluate(part).filter(|value| !value.any(&is_partly_unknown));
        match (&expr.kind, &expr.parts[..]) {
            (Kind::Operator("not"), [inner]) => self.truth(inner).map(|truth| !truth),
            (Kind::Operator(operator @ ("and" | "or")), [left, right]) => {
                let (deciding, sides) = (*operator == "or", [self.truth(left), self.truth(right)]);
                if sides.contains(&Some(deciding)) { Some(deciding) } else { sides[0].and(sides[1]) }
            }
            (Kind::Operator(operator @ ("==" | "!=")), [left, right]) => {
                Some((known(left)? == known(right)?) == (*operator == "=="))
            }
            (Kind::Operator("in"), [item, among]) => {
                let (item, among) = (known(item)?, known(among)?);
                match among.as_str() {
                    Some(text) => Some(text.contains(item.as_str()?)),
                    None => Some(among.items().contains(item) || among.get(&item.to_string()).is_some()),
                }
            }
            (Kind::Test(name), [inner]) if name == "defined" || name == "undefined" => match self.find(inner)
            {
                Lookup::Value(_) => Some(name == "defined"),
                Lookup::Undefined => Some(name == "undefined"),
                Lookup::Unknown => None,
            },
            (Kind::Filter(name), [inner]) if name == "bool" => flag::truth(known(inner)?),
            _ => is_truthy(self.evaluate(expr)?),
        }
    }
}

fn is_partly_unknown(node: &Node) -> bool {
    node.as_str().is_some_and(|text| text.contains(UNKNOWN) || is_templated(text))
}

fn is_truthy(node: &Node) -> Option<bool> {
    match &node.value {
        Value::Bool(truth) => Some(*truth),
        Value::Int(number) => Some(*number != 0),
        Value::Text(text) => {
            Some(!text.is_empty()).filter(|_| text.is_empty() || !text.replace(UNKNOWN, "").is_empty())
        }
        Value::List(items) => Some(!items.is_empty()),
        Value::Map(entries) => Some(!entries.is_empty()),
        _ => None,
    }
}

/// A mapping's entries as a loop gets them.
pub(super) fn pairs(mapping: &Node) -> Vec<Node> {
    let pair = |entry: &Entry| {
        Node::map([Entry::new("key", Node::text(entry.key.clone())), Entry::new("value", entry.node.clone())])
    };
    mapping.entries().iter().map(pair).collect()
}

impl<'a> Scope<'a> {
    /// The items of `loop` or of a `with_` keyword. None if they cannot be told.
    pub fn loop_items(&self, keyword: &str, over: &'a Node) -> Option<Vec<&'a Node>> {
        if !over.is_scalar() && over.items().is_empty() && over.entries().is_empty() {
            return Some(Vec::new());
        }
        let evaluation = Evaluation::new(self);
        let over = evaluation.render(over)?;
        let items = match keyword {
            "loop" | "with_list" => Some(over).filter(|over| over.is_list())?.items().iter().collect(),
            "with_items" | "with_flattened" => evaluation.flattened(over),
            "with_dict" => self.keep(Value::List(pairs(over)))?.items().iter().collect(),
            _ => {
                let plugin = keyword.trim_start_matches("with_").rsplit('.').next()?;
                return evaluation.look_up_files(plugin, &evaluation.flattened(over));
            }
        };
        // A variable with an empty list is there for the inventory to fill.
        Some(items).filter(|items: &Vec<_>| !items.is_empty())
    }
}

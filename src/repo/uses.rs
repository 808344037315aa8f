//! The places where plays and templates read a local fact, and what they do with it.

use super::reference::{Aliases, Root, Step};
use super::tree::Document;
use crate::freeze::flag;
use crate::parse::jinja::{self, Expr, Kind, Role};
use crate::parse::value::{Node, Span, Value, is_within};

const CONDITIONS: [&str; 5] = ["when", "failed_when", "changed_when", "until", "that"];
/// Their text is for people, or for a file.
const SHOWN: [&str; 8] = ["name", "debug", "msg", "fail_msg", "success_msg", "content", "var", "label"];

#[derive(Default)]
pub struct Use {
    pub steps: Vec<Step>,
    /// In the document.
    pub span: Span,
    pub root: Root,
    /// What follows a hyphen straight after the last dotted key.
    pub after_hyphen: Option<String>,
    /// Taken as true or false, with no `| bool`.
    pub is_tested_bare: bool,
    /// Read as false where it is missing, in a place that decides what a play does.
    pub falls_back_to_false: bool,
    context: Context,
}

impl Use {
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().map(|step| step.key.as_str())
    }

    /// As its author meant it, hyphen and all.
    pub fn path(&self) -> String {
        let tail = self.after_hyphen.as_ref().map(|rest| format!("-{rest}")).unwrap_or_default();
        self.keys().collect::<Vec<_>>().join(".") + &tail
    }
}

/// What surrounds an expression.
#[derive(Clone, Copy, Default)]
struct Context {
    is_tested: bool,
    /// Under an odd number of negations.
    is_negated: bool,
    asks_if_defined: bool,
    has_default: bool,
    has_false_default: bool,
    decides: bool,
    /// In an `assert` or a `fail`, where a missing fact can be what fails the play.
    is_asserted: bool,
}

pub fn find(document: &Document, aliases: &Aliases) -> Vec<Use> {
    let mut uses = Vec::new();
    match &document.root {
        Some(root) => in_yaml(document, root, "", false, aliases, &mut uses),
        None => in_template(&document.text, Context::default(), aliases, &mut uses),
    }
    uses
}

/// `stops` says that the task ends the play for the host, so that a missing fact can make it safe.
fn in_yaml(document: &Document, node: &Node, key: &str, stops: bool, aliases: &Aliases, uses: &mut Vec<Use>) {
    let first = uses.len();
    for item in node.items() {
        in_yaml(document, item, key, stops, aliases, uses);
    }
    // A list of conditions is one condition, joined by `and`.
    if CONDITIONS.contains(&key) {
        share_fallbacks(&mut uses[first..]);
    }
    let is_stop =
        node.entries().iter().any(|entry| matches!(entry.key.rsplit('.').next(), Some("fail" | "meta")));
    for entry in node.entries() {
        in_yaml(document, &entry.node, &entry.key, is_stop, aliases, uses);
    }
    if let Some(text) = node.as_str().filter(|text| aliases.may_name_a_fact(text)) {
        for found in in_scalar(text, key, stops, aliases) {
            uses.push(Use { span: document.locate(node, found.span), ..found });
        }
    }
}

/// The places of these uses are within `text`.
fn in_scalar(text: &str, key: &str, stops: bool, aliases: &Aliases) -> Vec<Use> {
    let context = Context {
        is_tested: CONDITIONS.contains(&key),
        decides: !SHOWN.contains(&key),
        is_asserted: key == "that" || stops,
        ..Context::default()
    };
    let is_bare_expression = context.is_tested || key == "var";
    let mut uses = Vec::new();
    if text.contains("{{") || text.contains("{%") {
        in_template(text, context, aliases, &mut uses);
    } else if is_bare_expression && let Ok(expr) = jinja::expression(text) {
        in_expression(text, &expr, context, aliases, &mut uses);
    }
    share_fallbacks(&mut uses);
    uses
}

/// A test for a missing fact is judged by the use beside it. `a is not defined or not a.frozen` takes a
/// missing flag for false, and `a is defined and not a.frozen` takes it for true.
fn share_fallbacks(uses: &mut [Use]) {
    for index in 0..uses.len() {
        let test = &uses[index];
        if !test.context.asks_if_defined || !test.context.decides || test.context.is_asserted {
            continue;
        }
        let (tested, is_negated) = (test.path(), test.context.is_negated);
        let reads_what_is_tested =
            |used: &&mut Use| !used.context.asks_if_defined && is_within(&used.path(), &tested);
        let mut is_alone = true;
        for used in uses.iter_mut().filter(reads_what_is_tested) {
            used.falls_back_to_false |= !used.context.has_default && used.context.is_negated == is_negated;
            is_alone = false;
        }
        uses[index].falls_back_to_false = is_alone && is_negated;
    }
}

fn in_template(text: &str, context: Context, aliases: &Aliases, uses: &mut Vec<Use>) {
    for piece in jinja::template(text, Default::default()).unwrap_or_default() {
        let is_whole = piece.span.slice(text) == text.trim();
        let context =
            Context { is_tested: piece.role == Role::Condition || context.is_tested && is_whole, ..context };
        for expr in &piece.expressions {
            in_expression(text, expr, context, aliases, uses);
        }
    }
}

fn is_falsy(default: Option<&Expr>) -> bool {
    default.is_none_or(|expr| match &expr.kind {
        Kind::Literal(Value::Null) => true,
        Kind::Literal(value) => {
            flag::truth(&value.clone().into()) == Some(false) || expr.as_text() == Some("")
        }
        _ => false,
    })
}

fn in_expression(text: &str, expr: &Expr, context: Context, aliases: &Aliases, uses: &mut Vec<Use>) {
    if let Some(found) = as_use(text, expr, context, aliases) {
        uses.push(found);
        return;
    }
    let first = uses.len();
    for (index, part) in expr.parts.iter().enumerate() {
        // A method's name is no key, so only what the method is called on counts.
        let is_method = index == 0 && matches!((&expr.kind, &part.kind), (Kind::Call, Kind::Attribute(_)));
        let part = if is_method { &part.parts[0] } else { part };
        in_expression(text, part, context.within(expr, index), aliases, uses);
    }
    if matches!(expr.kind, Kind::Operator("and")) {
        excuse_presence_tests(&mut uses[first..]);
    }
}

/// None unless the whole expression names a fact.
fn as_use(text: &str, expr: &Expr, context: Context, aliases: &Aliases) -> Option<Use> {
    let (root, steps) = aliases.follow(expr)?;
    if steps.is_empty() && root != Root::Mistaken {
        return None;
    }
    let after_hyphen = word_after_hyphen(text, expr);
    let range = expr.span.range();
    let gets_false = matches!(expr.kind, Kind::Call) && is_falsy(expr.parts.get(2));
    Some(Use {
        steps,
        span: Span::new(range.start, range.end + after_hyphen.map_or(0, |word| word.len() + 1)),
        root,
        after_hyphen: after_hyphen.map(String::from),
        is_tested_bare: context.is_tested,
        falls_back_to_false: context.decides && (context.has_false_default || gets_false),
        context,
    })
}

/// `app`, where `ansible_local.my` is followed by `-app`.
fn word_after_hyphen<'a>(text: &'a str, expr: &Expr) -> Option<&'a str> {
    if !matches!(expr.kind, Kind::Attribute(_)) {
        return None;
    }
    let rest = text.get(expr.span.range().end..)?.strip_prefix('-')?;
    let word =
        rest.split(|character: char| !character.is_alphanumeric() && !"-_".contains(character)).next()?;
    word.starts_with(char::is_alphanumeric).then_some(word)
}

impl Context {
    /// The context of one part of an expression that has this one.
    fn within(self, expr: &Expr, index: usize) -> Self {
        let plain = Self {
            is_tested: false,
            asks_if_defined: false,
            has_default: false,
            has_false_default: false,
            ..self
        };
        let tested_if = |is_tested| Self { is_tested, ..plain };
        let negated_if = |negates: bool| self.is_negated != negates;
        match &expr.kind {
            Kind::Operator("not") => Self { is_negated: negated_if(true), ..tested_if(true) },
            Kind::Operator("and" | "or") => tested_if(self.is_tested),
            Kind::Operator(operator @ ("==" | "!=")) => {
                let has_boolean =
                    expr.parts.iter().any(|part| matches!(part.kind, Kind::Literal(Value::Bool(_))));
                // `a != true` and `a == false` both negate `a`.
                let negates = (*operator == "!=") != is_falsy(expr.parts.get(1));
                Self { is_negated: negated_if(negates), ..tested_if(has_boolean) }
            }
            // The later parts of the other kinds are arguments and branches.
            _ if index > 0 => plain,
            Kind::Conditional => tested_if(true),
            Kind::Filter(name) => match name.as_str() {
                "default" | "d" => {
                    Self { has_default: true, has_false_default: is_falsy(expr.parts.get(1)), ..self }
                }
                "bool" => Self { is_tested: false, ..self },
                "ternary" => tested_if(true),
                _ => plain,
            },
            Kind::Test(name) => match name.as_str() {
                "defined" => Self { asks_if_defined: true, ..plain },
                "undefined" => Self { asks_if_defined: true, is_negated: negated_if(true), ..plain },
                "true" | "false" => tested_if(true),
                "truthy" => tested_if(expr.parts.len() == 1),
                _ => plain,
            },
            _ => plain,
        }
    }
}

/// In `a | default() and a | bool`, the first only asks whether there is a value.
fn excuse_presence_tests(uses: &mut [Use]) {
    let is_read = |used: &&Use| !used.is_tested_bare && !used.context.asks_if_defined;
    let read: Vec<String> = uses.iter().filter(is_read).map(Use::path).collect();
    for used in uses.iter_mut().filter(|used| read.contains(&used.path())) {
        used.is_tested_bare = false;
    }
}

//! The places where plays and templates read a local fact, and what they do with it.

use super::reference::{Aliases, Root, Step};
use super::tree::Document;
use crate::exemption::flag;
use crate::parse::jinja::{self, Expr, Kind, Role};
use crate::value::{Node, Span, Value};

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
    let start = uses.len();
    node.items().iter().for_each(|item| in_yaml(document, item, key, stops, aliases, uses));
    if CONDITIONS.contains(&key) {
        share_fallbacks(&mut uses[start..]);
    }
    let is_stop =
        node.entries().iter().any(|entry| matches!(entry.key.rsplit('.').next(), Some("fail" | "meta")));
    node.entries()
        .iter()
        .for_each(|entry| in_yaml(document, &entry.node, &entry.key, is_stop, aliases, uses));
    let Some(text) = node.as_str().filter(|text| aliases.may_name_a_fact(text)) else {
        return;
    };
    let context = Context {
        is_tested: CONDITIONS.contains(&key),
        decides: !SHOWN.contains(&key),
        is_asserted: key == "that" || stops,
        ..Context::default()
    };
    let first = uses.len();
    if text.contains("{{") || text.contains("{%") {
        in_template(text, context, aliases, uses);
    } else if let Some(Ok(expr)) = (context.is_tested || key == "var").then(|| jinja::expression(text)) {
        in_expression(text, &expr, context, aliases, uses);
    }
    share_fallbacks(&mut uses[first..]);
    uses[first..].iter_mut().for_each(|found| found.span = document.locate(node, found.span));
}

/// A test for a missing fact is judged by the use beside it. `a is not defined or not a.frozen` takes a
/// missing flag for false, and `a is defined and not a.frozen` takes it for true.
fn share_fallbacks(uses: &mut [Use]) {
    for index in 0..uses.len() {
        let test = &uses[index];
        if !test.context.asks_if_defined || !test.context.decides || test.context.is_asserted {
            continue;
        }
        let (prefix, is_negated, mut is_alone) = (test.path() + ".", test.context.is_negated, true);
        for used in uses
            .iter_mut()
            .filter(|used| !used.context.asks_if_defined && (used.path() + ".").starts_with(&prefix))
        {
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
        piece.expressions.iter().for_each(|expr| in_expression(text, expr, context, aliases, uses));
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
    if let Some((root, steps)) =
        aliases.follow(expr).filter(|(root, steps)| *root == Root::Mistaken || !steps.is_empty())
    {
        let mut found = Use { root, steps, ..Use::default() };
        let after = text
            .get(expr.span.end as usize..)
            .and_then(|rest| rest.strip_prefix('-'))
            .filter(|_| matches!(expr.kind, Kind::Attribute(_)));
        let word = after.and_then(|rest| {
            rest.split(|character: char| !character.is_alphanumeric() && !"-_".contains(character)).next()
        });
        found.after_hyphen = word.filter(|word| word.starts_with(char::is_alphanumeric)).map(String::from);
        found.span = Span::new(
            expr.span.start as usize,
            expr.span.end as usize + found.after_hyphen.as_ref().map_or(0, |word| word.len() + 1),
        );
        (found.is_tested_bare, found.context) = (context.is_tested, context);
        let gets_false = matches!(expr.kind, Kind::Call) && is_falsy(expr.parts.get(2));
        found.falls_back_to_false = context.decides && (context.has_false_default || gets_false);
        return uses.push(found);
    }
    let is_boolean = |part: &Expr| matches!(part.kind, Kind::Literal(Value::Bool(_)));
    let plain = Context {
        is_tested: false,
        asks_if_defined: false,
        has_default: false,
        has_false_default: false,
        ..context
    };
    let first = uses.len();
    for (index, part) in expr.parts.iter().enumerate() {
        let inner = match &expr.kind {
            // A method's name is no key.
            Kind::Call if index == 0 && matches!(part.kind, Kind::Attribute(_)) => {
                in_expression(text, &part.parts[0], plain, aliases, uses);
                continue;
            }
            Kind::Operator("not") => Context { is_tested: true, is_negated: !context.is_negated, ..plain },
            Kind::Operator("and" | "or") => Context { is_tested: context.is_tested, ..plain },
            Kind::Operator(operator @ ("==" | "!=")) => {
                let negates = (*operator == "!=") != is_falsy(expr.parts.get(1));
                Context {
                    is_tested: expr.parts.iter().any(is_boolean),
                    is_negated: context.is_negated != negates,
                    ..plain
                }
            }
            _ if index > 0 => plain,
            Kind::Conditional => Context { is_tested: true, ..plain },
            Kind::Filter(name) if name == "default" || name == "d" => {
                Context { has_default: true, has_false_default: is_falsy(expr.parts.get(1)), ..context }
            }
            Kind::Filter(name) if name == "bool" => Context { is_tested: false, ..context },
            Kind::Filter(name) => Context { is_tested: name == "ternary", ..plain },
            Kind::Test(name) if name == "defined" || name == "undefined" => Context {
                asks_if_defined: true,
                is_negated: context.is_negated != (name == "undefined"),
                ..plain
            },
            Kind::Test(name) => Context {
                is_tested: name == "true" || name == "false" || name == "truthy" && expr.parts.len() == 1,
                ..plain
            },
            _ => plain,
        };
        in_expression(text, part, inner, aliases, uses);
    }
    if matches!(expr.kind, Kind::Operator("and")) {
        excuse_presence_tests(&mut uses[first..]);
    }
}

/// In `a | default() and a | bool`, the first only asks whether there is a value.
fn excuse_presence_tests(uses: &mut [Use]) {
    let is_read = |used: &&Use| !used.is_tested_bare && !used.context.asks_if_defined;
    let read: Vec<String> = uses.iter().filter(is_read).map(Use::path).collect();
    uses.iter_mut().for_each(|used| used.is_tested_bare &= !read.contains(&used.path()));
}

//! The places where plays and templates read a local fact, and what they do with it.

use super::tree::Document;
use crate::exemption::flag;
use crate::parse::jinja::{self, Expr, Kind, Role};
use crate::value::{Node, Span, Value};

const CONDITIONS: [&str; 5] = ["when", "failed_when", "changed_when", "until", "that"];
/// Their text is for people, or for a file.
const SHOWN: [&str; 7] = ["name", "msg", "fail_msg", "success_msg", "content", "var", "label"];

pub struct Step {
    pub key: String,
    pub is_dotted: bool,
}

#[derive(Default)]
pub struct Use {
    pub steps: Vec<Step>,
    /// In the document.
    pub span: Span,
    /// Through `ansible_facts.local`, which does not exist.
    pub is_misrooted: bool,
    /// What follows a hyphen straight after the last dotted key.
    pub after_hyphen: Option<String>,
    /// Taken as true or false, with no `| bool`.
    pub is_tested_bare: bool,
    /// Read as false where it is missing, in a place that decides what a play does.
    pub falls_back_to_false: bool,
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
    has_false_default: bool,
    decides: bool,
    /// In an `assert`, where a missing fact can be what fails the play.
    is_asserted: bool,
}

pub fn find(document: &Document) -> Vec<Use> {
    let mut uses = Vec::new();
    match &document.root {
        Some(root) => in_yaml(document, root, "", &mut uses),
        None => in_template(&document.text, Context::default(), &mut uses),
    }
    uses
}

fn in_yaml(document: &Document, node: &Node, key: &str, uses: &mut Vec<Use>) {
    node.items().iter().for_each(|item| in_yaml(document, item, key, uses));
    node.entries().iter().for_each(|entry| in_yaml(document, &entry.node, &entry.key, uses));
    let Some(text) = node.as_str().filter(|text| text.contains("ansible_") && text.contains("local")) else {
        return;
    };
    let context = Context {
        is_tested: CONDITIONS.contains(&key),
        decides: !SHOWN.contains(&key),
        is_asserted: key == "that",
        ..Context::default()
    };
    let first = uses.len();
    if text.contains("{{") || text.contains("{%") {
        in_template(text, context, uses);
    } else if let Some(Ok(expr)) = (context.is_tested || key == "var").then(|| jinja::expression(text)) {
        in_expression(text, &expr, context, uses);
    }
    uses[first..].iter_mut().for_each(|found| found.span = document.locate(node, found.span));
}

fn in_template(text: &str, context: Context, uses: &mut Vec<Use>) {
    for piece in jinja::template(text, Default::default()).unwrap_or_default() {
        let is_whole = piece.span.slice(text) == text.trim();
        let context =
            Context { is_tested: piece.role == Role::Condition || context.is_tested && is_whole, ..context };
        piece.expressions.iter().for_each(|expr| in_expression(text, expr, context, uses));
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

fn in_expression(text: &str, expr: &Expr, context: Context, uses: &mut Vec<Use>) {
    if let Some(mut found) = reference(expr).filter(|found| found.is_misrooted || !found.steps.is_empty()) {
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
        found.is_tested_bare = context.is_tested;
        let gets_false = matches!(expr.kind, Kind::Call) && is_falsy(expr.parts.get(2));
        found.falls_back_to_false = context.decides && (context.has_false_default || gets_false);
        return uses.push(found);
    }
    let is_boolean = |part: &Expr| matches!(part.kind, Kind::Literal(Value::Bool(_)));
    let plain = Context { is_tested: false, has_false_default: false, ..context };
    for (index, part) in expr.parts.iter().enumerate() {
        let inner = match &expr.kind {
            // A method's name is no key.
            Kind::Call if index == 0 && matches!(part.kind, Kind::Attribute(_)) => {
                in_expression(text, &part.parts[0], plain, uses);
                continue;
            }
            Kind::Operator("not") => Context { is_tested: true, ..plain },
            Kind::Operator("and" | "or") => Context { is_tested: context.is_tested, ..plain },
            Kind::Operator("==" | "!=") => Context { is_tested: expr.parts.iter().any(is_boolean), ..plain },
            _ if index > 0 => plain,
            Kind::Conditional => Context { is_tested: true, ..plain },
            Kind::Filter(name) if name == "default" || name == "d" => {
                Context { has_false_default: is_falsy(expr.parts.get(1)), ..context }
            }
            Kind::Filter(name) => Context { is_tested: name == "ternary", ..plain },
            Kind::Test(name) if name == "defined" || name == "undefined" => {
                Context { has_false_default: !context.is_asserted, ..plain }
            }
            Kind::Test(name) => Context {
                is_tested: name == "true" || name == "false" || name == "truthy" && expr.parts.len() == 1,
                ..plain
            },
            _ => plain,
        };
        in_expression(text, part, inner, uses);
    }
}

/// The mapping that an expression reaches into, and by which key.
fn step(expr: &Expr) -> Option<(&Expr, Step)> {
    let bracketed = |key: &str| Step { key: key.into(), is_dotted: false };
    match (&expr.kind, &expr.parts[..]) {
        (Kind::Attribute(key), [from]) => Some((from, Step { key: key.clone(), is_dotted: true })),
        (Kind::Item, [from, key]) => Some((from, bracketed(key.as_text()?))),
        (Kind::Call, [Expr { kind: Kind::Attribute(method), parts, .. }, key, ..]) if method == "get" => {
            Some((&parts[0], bracketed(key.as_text()?)))
        }
        _ => None,
    }
}

fn is_named(expr: &Expr, wanted: &str) -> bool {
    matches!(&expr.kind, Kind::Name(name) if name == wanted)
        || step(expr).is_some_and(|(_, step)| step.key == wanted)
}

fn reference(expr: &Expr) -> Option<Use> {
    if is_named(expr, "ansible_local") {
        return Some(Use::default());
    }
    let (mut from, step) = step(expr)?;
    if step.key == "local" && is_named(from, "ansible_facts") {
        return Some(Use { is_misrooted: true, ..Use::default() });
    }
    // `(ansible_local.app | default({})).port`
    while matches!(&from.kind, Kind::Filter(name) if name == "default" || name == "d") {
        from = &from.parts[0];
    }
    let mut found = reference(from)?;
    found.steps.push(step);
    Some(found)
}

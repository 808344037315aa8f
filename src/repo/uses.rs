//! The places where plays and templates read a local fact, and what they do with it.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::catalog::Kind as Type;
use super::context::{Context, is_falsy};
use super::document::Document;
use super::reference::{Aliases, Root, Step};
use crate::parse::document::SyntaxError;
use crate::parse::jinja::{self, Expr, Kind, Role};
use crate::parse::value::{Node, Span, is_within};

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
    /// Read as false where it is missing, in a place that decides what a play does.
    pub falls_back_to_false: bool,
    pub context: Context,
}

/// What one document does with facts.
#[derive(Default)]
pub struct Reading {
    pub uses: Vec<Use>,
    /// The expressions that name a fact and are not Jinja, and the conditions that are not.
    pub mistakes: Vec<SyntaxError>,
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

    pub fn expects_absence(&self) -> bool {
        self.context.has_default || self.context.asks_if_defined
    }
}

pub fn find(document: &Document, aliases: &Aliases) -> Reading {
    let mut reader = Reader { document, aliases, found: Reading::default() };
    match &document.root {
        Some(root) => reader.yaml(root, "", false),
        None => reader.template(&document.text, Context { takes_text: true, ..Context::default() }),
    }
    reader.found
}

pub fn in_task(document: &Document, task: &Node, aliases: &Aliases) -> Vec<Use> {
    let mut reader = Reader { document, aliases, found: Reading::default() };
    reader.yaml(task, "", false);
    reader.found.uses
}

struct Reader<'a> {
    document: &'a Document,
    aliases: &'a Aliases,
    found: Reading,
}

impl Reader<'_> {
    /// `stops` says that the task ends the play for the host, so that a missing fact can make it safe.
    fn yaml(&mut self, node: &Node, key: &str, stops: bool) {
        let first = self.found.uses.len();
        for item in node.items() {
            self.yaml(item, key, stops);
        }
        // A list of conditions is one condition, joined by `and`.
        if CONDITIONS.contains(&key) {
            share_fallbacks(&mut self.found.uses[first..]);
        }
        let is_stop =
            node.entries().iter().any(|entry| matches!(entry.key.rsplit('.').next(), Some("fail" | "meta")));
        for entry in node.entries() {
            self.yaml(&entry.node, &entry.key, is_stop);
        }
        let is_of_a_task = key == "when" && !self.document.items().is_empty();
        if let Some(text) = node.as_str().filter(|text| is_of_a_task || self.aliases.may_name_a_fact(text)) {
            self.scalar(node, text, key, stops);
        }
    }

    fn scalar(&mut self, node: &Node, text: &str, key: &str, stops: bool) {
        let is_a_condition = CONDITIONS.contains(&key);
        let context = Context {
            is_tested: is_a_condition,
            is_the_answer: is_a_condition,
            takes_text: SHOWN.contains(&key),
            decides: !SHOWN.contains(&key),
            is_asserted: key == "that" || stops,
            ..Context::default()
        };
        let (first_use, first_mistake) = (self.found.uses.len(), self.found.mistakes.len());
        if text.contains("{{") || text.contains("{%") {
            self.template(text, context);
        } else if (is_a_condition || key == "var") && !text.trim().is_empty() {
            match jinja::expression(text) {
                Ok(expr) => self.expression(text, &expr, context),
                Err(jinja::Error::Syntax(mistake)) if is_a_condition => self.found.mistakes.push(mistake),
                Err(_) => {}
            }
        }
        let (uses, mistakes) = (&mut self.found.uses[first_use..], &mut self.found.mistakes[first_mistake..]);
        if uses.is_empty() && mistakes.is_empty() {
            return;
        }
        share_fallbacks(uses);
        excuse_several_comparisons(uses);
        let locator = self.document.locator(node);
        for span in uses
            .iter_mut()
            .map(|used| &mut used.span)
            .chain(mistakes.iter_mut().map(|mistake| &mut mistake.span))
        {
            *span = locator.locate(*span);
        }
    }

    fn template(&mut self, text: &str, context: Context) {
        let (whole, first) = (text.trim(), self.found.uses.len());
        let read = jinja::each_piece(text, Default::default(), |piece| {
            let is_whole = piece.span.slice(text) == whole;
            let is_tested = piece.role == Role::Condition || context.is_tested && is_whole;
            let takes_text =
                piece.role == Role::Output && (context.takes_text || !is_whole) && !context.is_tested;
            let context = Context {
                is_tested,
                takes_text,
                is_the_answer: context.is_the_answer && is_whole,
                ..context
            };
            for expr in &piece.expressions {
                self.expression(text, expr, context);
            }
        });
        let Err(error) = read else { return };
        self.found.uses.truncate(first);
        if let jinja::Error::Syntax(mistake) = error
            && (text.contains("ansible_local") || context.is_tested)
        {
            self.found.mistakes.push(mistake);
        }
    }

    fn expression(&mut self, text: &str, expr: &Expr, context: Context) {
        if let Some(found) = as_use(text, expr, context, self.aliases) {
            return self.found.uses.push(found);
        }
        let first = self.found.uses.len();
        for (index, part) in expr.parts.iter().enumerate() {
            // A method's name is no key, so only what the method is called on counts.
            let is_method =
                index == 0 && matches!((&expr.kind, &part.kind), (Kind::Call, Kind::Attribute(_)));
            self.expression(text, if is_method { &part.parts[0] } else { part }, context.within(expr, index));
        }
        if matches!(expr.kind, Kind::Operator("and")) {
            excuse_presence_tests(&mut self.found.uses[first..]);
        }
    }
}

/// None unless the whole expression names a fact.
fn as_use(text: &str, expr: &Expr, mut context: Context, aliases: &Aliases) -> Option<Use> {
    let (root, steps) = aliases.follow(expr)?;
    if steps.is_empty() && root != Root::Mistaken {
        return None;
    }
    let after_hyphen = word_after_hyphen(text, expr);
    let range = expr.span.range();
    let gets_false = matches!(expr.kind, Kind::Call) && is_falsy(expr.parts.get(2));
    let falls_back_to_false = context.decides && (context.has_false_default || gets_false);
    // `.get('a')` and `(a | default({})).b` have their defaults inside.
    context.has_default |= matches!(expr.kind, Kind::Call) || expr.span.slice(text).contains('|');
    Some(Use {
        steps,
        span: Span::new(range.start, range.end + after_hyphen.map_or(0, |word| word.len() + 1)),
        root,
        after_hyphen: after_hyphen.map(String::from),
        falls_back_to_false,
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

/// A test for a missing fact is judged by the use beside it. `a is not defined or not a.frozen` takes a
/// missing flag for false, and `a is defined and not a.frozen` takes it for true.
fn share_fallbacks(uses: &mut [Use]) {
    let mut reads = BTreeMap::<String, Vec<usize>>::new();
    let mut tests = HashMap::<(String, bool), Vec<usize>>::new();
    for (index, used) in uses.iter().enumerate() {
        let Context { asks_if_defined, decides, is_asserted, is_negated, .. } = used.context;
        if !asks_if_defined {
            reads.entry(used.path()).or_default().push(index);
        } else if decides && !is_asserted {
            tests.entry((used.path(), is_negated)).or_default().push(index);
        }
    }
    for ((tested, is_negated), places) in tests {
        let near = reads.range(tested.clone()..format!("{tested}/"));
        let mut is_alone = true;
        for index in near.filter(|(path, _)| is_within(path, &tested)).flat_map(|(_, places)| places) {
            let used = &mut uses[*index];
            used.falls_back_to_false |= !used.context.has_default && used.context.is_negated == is_negated;
            is_alone = false;
        }
        for index in places {
            uses[index].falls_back_to_false = is_alone && is_negated;
        }
    }
}

/// In `a | default() and a | bool`, the first only asks whether there is a value.
fn excuse_presence_tests(uses: &mut [Use]) {
    let is_read = |used: &&Use| !used.context.is_tested && !used.context.asks_if_defined;
    let read: HashSet<String> = uses.iter().filter(is_read).map(Use::path).collect();
    for used in uses.iter_mut().filter(|used| used.context.is_tested && read.contains(&used.path())) {
        (used.context.is_tested, used.context.takes_text) = (false, true);
    }
}

/// `a == true or a == 'true'` allows for both types on purpose.
fn excuse_several_comparisons(uses: &mut [Use]) {
    let mut types = HashMap::<String, Option<Type>>::new();
    for used in uses.iter().filter(|used| used.context.compared_with.is_some()) {
        let known = types.entry(used.path()).or_insert(used.context.compared_with);
        *known = known.filter(|known| Some(*known) == used.context.compared_with);
    }
    for used in uses.iter_mut().filter(|used| used.context.compared_with.is_some()) {
        used.context.compared_with = types.get(&used.path()).copied().flatten();
    }
}

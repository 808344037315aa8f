//! Which local fact an expression names, directly or through a variable.

use std::collections::HashMap;

use super::variables::Variables;
use crate::parse::jinja::{self, Expr, Kind};

#[derive(Clone)]
pub struct Step {
    pub key: String,
    pub is_dotted: bool,
}

#[derive(Clone, Copy, Default, Eq, PartialEq)]
pub enum Root {
    #[default]
    Local,
    /// `ansible_facts.local`, which does not exist.
    Mistaken,
    /// A variable that stands for part of a fact.
    Alias,
}

/// The variables whose one value is part of a fact, with the way to that part.
#[derive(Default)]
pub struct Aliases(HashMap<String, Vec<Step>>);

impl Aliases {
    pub fn of(variables: &Variables) -> Self {
        let alias = |(name, text): (&str, &str)| {
            let expr = text.contains("ansible_local").then(|| jinja::sole_expression(text))??;
            let (_, steps) =
                Self::default().follow(undefaulted(&expr)).filter(|(root, _)| *root == Root::Local)?;
            Some((name.into(), steps))
        };
        Self(variables.texts().filter_map(alias).collect())
    }

    /// Whether the text is worth parsing.
    pub fn may_name_a_fact(&self, text: &str) -> bool {
        let mut words = text.split(|character: char| !character.is_alphanumeric() && character != '_');
        text.contains("ansible_") && text.contains("local")
            || !self.0.is_empty() && words.any(|word| self.0.contains_key(word))
    }

    /// The keys that an expression follows from `ansible_local`.
    pub fn follow(&self, expr: &Expr) -> Option<(Root, Vec<Step>)> {
        if is_named(expr, "ansible_local") {
            return Some((Root::Local, Vec::new()));
        }
        let (from, step) = step(expr)?;
        if step.key == "local" && is_named(from, "ansible_facts") {
            return Some((Root::Mistaken, Vec::new()));
        }
        let from = undefaulted(from);
        let (root, mut steps) = match &from.kind {
            Kind::Name(name) if self.0.contains_key(name) => (Root::Alias, self.0[name].clone()),
            _ => self.follow(from)?,
        };
        steps.push(step);
        Some((root, steps))
    }
}

/// `ansible_local.app`, of `ansible_local.app | default({})`.
fn undefaulted(mut expr: &Expr) -> &Expr {
    while matches!(&expr.kind, Kind::Filter(name) if name == "default" || name == "d") {
        expr = &expr.parts[0];
    }
    expr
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

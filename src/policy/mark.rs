//! A site's own way of saying "do not touch": a key of a fact, a variable or a group.

use super::action::Action;
use super::field::Field;
use super::shape::{Result, mapping, text, unknown};
use crate::parse::document::SyntaxError;
use crate::parse::value::{Entry, Node, Value};

#[derive(Clone)]
pub struct Mark {
    pub target: Target,
    /// The value that makes it a freeze, or a list of them.
    pub is: Node,
    /// What the policy says of each freeze that it makes, such as `only`.
    pub fields: Vec<(Field, Node)>,
}

#[derive(Clone)]
pub enum Target {
    /// A dotted path from `ansible_local`.
    Key(String),
    Variable(String),
    Group(String),
}

const OWN_KEYS: [&str; 4] = ["key", "variable", "group", "is"];

impl Mark {
    pub(super) fn read(node: &Node) -> Result<Self> {
        let (mut targets, mut fields) = (Vec::new(), Vec::new());
        for entry in mapping(node, "a mark")? {
            match entry.key.as_str() {
                "key" => targets.push(Target::Key(key_path(&entry.node)?)),
                "variable" => targets.push(Target::Variable(text(&entry.node)?)),
                "group" => targets.push(Target::Group(text(&entry.node)?)),
                "is" => check_values(&entry.node)?,
                _ => fields.push(field(entry)?),
            }
        }
        let Ok([target]) = <[Target; 1]>::try_from(targets) else {
            return Err(SyntaxError::new(
                "a mark needs exactly one of `key`, `variable` and `group`",
                node.span,
            ));
        };
        let is = node.get("is").cloned().unwrap_or(Value::Bool(true).into());
        Ok(Self { target, is, fields })
    }
}

fn key_path(node: &Node) -> Result<String> {
    let path = text(node)?;
    if path.contains('*') {
        return Err(SyntaxError::new("a mark's key is one path, not a glob", node.span));
    }
    Ok(path.trim_start_matches("ansible_facts.").trim_start_matches("ansible_local.").into())
}

fn check_values(node: &Node) -> Result<()> {
    let values = node.one_or_many();
    if values.is_empty() || values.iter().any(|value| !value.is_scalar() || value.is_null()) {
        return Err(SyntaxError::new(
            "`is` takes a word, a number or a boolean, or a list of them",
            node.span,
        ));
    }
    Ok(())
}

fn field(entry: &Entry) -> Result<(Field, Node)> {
    let Ok(field) = Field::named(&entry.key, entry.key_span) else {
        let known = [&OWN_KEYS[..], &Field::ALL.map(Field::name)].concat();
        return Err(unknown(&entry.key, entry.key_span, "part of a mark", &known));
    };
    if field == Field::Only {
        for action in entry.node.one_or_many() {
            Action::read_list(&text(action)?).map_err(|why| SyntaxError::new(why, action.span))?;
        }
    }
    Ok((field, entry.node.clone()))
}

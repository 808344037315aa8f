//! The shapes that a setting's value can have. Each mistake has its place.

use std::str::FromStr;

use glob::Pattern;
use jiff::SignedDuration;
use strum::VariantNames;

use crate::parse::document::SyntaxError;
use crate::parse::quantity;
use crate::parse::text::suggestion;
use crate::parse::value::{Entry, Node, Span, Value};

pub type Result<T> = std::result::Result<T, SyntaxError>;

pub fn mapping<'a>(node: &'a Node, what: &str) -> Result<&'a [Entry]> {
    if !node.is_map() && !node.is_null() {
        return Err(SyntaxError::new(format!("{what} must be a mapping, not {}", node.kind()), node.span));
    }
    Ok(node.entries())
}

/// A single item stands for a list of one.
pub fn list<T>(node: &Node, item: impl Fn(&Node) -> Result<T>) -> Result<Vec<T>> {
    node.one_or_many().iter().map(item).collect()
}

pub fn text(node: &Node) -> Result<String> {
    match &node.value {
        Value::Text(text) if text.trim().is_empty() => Err(SyntaxError::new("this is empty", node.span)),
        Value::Text(_) | Value::Int(_) => Ok(node.to_string()),
        _ => Err(SyntaxError::new(format!("expected text, not {}", node.kind()), node.span)),
    }
}

pub fn pattern(node: &Node) -> Result<Pattern> {
    let written = text(node)?;
    Pattern::new(written.trim_start_matches("./").trim_end_matches('/'))
        .map_err(|error| SyntaxError::new(format!("bad pattern: {}", error.msg), node.span))
}

pub fn duration(node: &Node) -> Result<SignedDuration> {
    quantity::duration(&text(node)?).map_err(|why| SyntaxError::new(why, node.span))
}

/// The variant of an enum that has this name.
pub fn choice<T: FromStr + VariantNames>(name: &str, span: Span, what: &str) -> Result<T> {
    name.parse().map_err(|_| unknown(name, span, what, T::VARIANTS))
}

pub fn unknown(name: &str, span: Span, what: &str, known: &[&str]) -> SyntaxError {
    SyntaxError::new(format!("unknown {what} `{name}`; {}", suggestion(name, known)), span)
}

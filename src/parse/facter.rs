//! The text of Facter's external facts: `key=value`, lenient JSON, and YAML as Ruby reads it.

use super::document::{Document, Limits, Mapping, SyntaxError};
use super::value::{Entry, KeyPath, Node, Span, Value};
use super::{json, scalar, yaml};

/// Split at the first `=` with something on each side. Nothing is trimmed, typed or taken for a comment.
pub fn key_values(text: &str) -> Document {
    let (mut mapping, mut repeats) = (Mapping::default(), Vec::new());
    for line in text.lines() {
        let Some((at, _)) = line.match_indices('=').find(|(at, _)| *at > 0 && at + 1 < line.len()) else {
            continue;
        };
        let (key, value) = (&line[..at], &line[at + 1..]);
        let node = Node { value: Value::Text(value.into()), span: Span::of(value, text) };
        mapping.insert_noting(
            Entry { key: key.into(), key_span: Span::of(key, text), node },
            &KeyPath::Root,
            &mut repeats,
        );
    }
    Document { root: Node::map(mapping.entries), repeats }
}

pub fn yaml_file(text: &str, limits: Limits) -> Result<Document, SyntaxError> {
    let resolve = |text: &str| match scalar::ruby(text) {
        _ if is_symbol(text) => Err("Facter refuses a value that starts with `:`, unless it is quoted"),
        value => Ok(value),
    };
    yaml::parse(text, resolve, limits)
}

/// There is no JSON reader for a script's output: JSON passes as YAML. Dates and aliases do not.
pub fn yaml_output(text: &str, limits: Limits) -> Result<Document, SyntaxError> {
    let resolve = |text: &str| match text.as_bytes() {
        [_, _, _, _, b'-', ..] if text.parse::<jiff::civil::Date>().is_ok() && text.len() <= 10 => {
            Err("Facter drops a script's YAML if a date in it is not quoted")
        }
        _ if is_symbol(text) => Ok(Value::Text(text[1..].into())),
        _ => Ok(scalar::ruby(text)),
    };
    yaml::parse(text, resolve, Limits { size: 0, ..limits })
}

fn is_symbol(text: &str) -> bool {
    text.len() > 1 && text.starts_with(':')
}

/// Ruby allows comments, and takes `\q` for `q`.
pub fn json_file(text: &str, limits: Limits) -> Result<Document, SyntaxError> {
    let (mut strict, mut rest, mut in_string) = (String::with_capacity(text.len()), text, false);
    while let Some(first) = rest.chars().next() {
        let comment = if in_string { None } else { comment_length(rest) };
        let escaped = rest.strip_prefix('\\').filter(|_| in_string).and_then(|after| after.chars().next());
        let length = comment.unwrap_or_else(|| first.len_utf8() + escaped.map_or(0, char::len_utf8));
        match (comment, escaped) {
            (Some(_), _) => strict.extend(std::iter::repeat_n(' ', length)),
            (_, Some(letter)) if !"\"\\/bfnrtu".contains(letter) => strict.push(letter),
            _ => strict.push_str(&rest[..length]),
        }
        in_string ^= first == '"';
        rest = &rest[length..];
    }
    Ok(json::parse(&strict, limits.depth)?)
}

/// The length of the comment that the text starts with.
fn comment_length(text: &str) -> Option<usize> {
    if text.starts_with("//") {
        return Some(text.find('\n').unwrap_or(text.len()));
    }
    let inside = text.strip_prefix("/*")?;
    Some(inside.find("*/").map_or(text.len(), |end| end + "/**/".len()))
}

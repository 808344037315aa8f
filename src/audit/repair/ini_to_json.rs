//! An INI fact as the JSON that its author most likely meant.

use crate::freeze::recognise::flag::{self, Name};
use crate::parse::value::{Entry, Node, Value};
use crate::parse::{conventional, ini};
use crate::policy::settings::Policy;

/// `value` is Ansible's reading of `text`. None unless the conventional one has the same sections and keys.
pub fn convert(value: &Node, text: &str, policy: &Policy) -> Option<Node> {
    let conventional = conventional::parse(text)?;
    let sections: Vec<_> =
        conventional.iter().filter(|(name, options)| name.is_some() || !options.is_empty()).collect();
    if sections.len() != value.entries().len() {
        return None;
    }

    let mut json = Node::map([]);
    let mut comments = ini::comments(text);
    for (section, (name, options)) in value.entries().iter().zip(sections) {
        let written_keys: Vec<&str> = options.iter().map(|(key, _)| key).collect();
        let ansibles_keys = section.node.entries().iter().map(|option| option.key.as_str());
        if name != Some(&section.key) || !written_keys.iter().map(|key| key.to_lowercase()).eq(ansibles_keys)
        {
            return None;
        }
        let after_header = text[section.key_span.range().end + 1..].lines().next().unwrap_or_default().trim();
        if !after_header.is_empty() {
            comments.push(Node::text(after_header));
        }
        let mut typed = Vec::new();
        for (option, key) in section.node.entries().iter().zip(written_keys) {
            let (value, comment) = meant_value(key, option.node.as_str().unwrap_or_default(), policy);
            if !comment.is_empty() {
                comments.push(Node::text(format!("{key}: {comment}")));
            }
            typed.push(Entry::new(key, value));
        }
        json.set(&section.key, Node::map(typed));
    }

    if comments.is_empty() {
        return Some(json);
    }
    if json.get(ini::COMMENTS).is_some() {
        return None;
    }
    json.set(ini::COMMENTS, Value::List(comments).into());
    Some(json)
}

/// The value, and the comment after it. Booleans stay text, since `string-boolean` knows which only look like one.
fn meant_value<'a>(key: &str, written: &'a str, policy: &Policy) -> (Value, &'a str) {
    let meant = conventional::surprise(written).map_or_else(|| written.into(), |(_, meant)| meant);
    let is_quoted = meant != written && written.starts_with(['"', '\'']);
    let comment = written[meant.len() + if is_quoted { 2 } else { 0 }..].trim();
    match meant.parse::<i64>() {
        Ok(number)
            if !is_quoted && number.to_string() == meant && flag::classify(key, policy) != Name::Flag =>
        {
            (Value::Int(number), comment)
        }
        _ => (Value::Text(meant.into()), comment),
    }
}

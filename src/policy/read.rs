//! From a policy as written to a checked one. Each mistake has its place.

use compact_str::CompactString;
use glob::Pattern;
use jiff::SignedDuration;
use regex::Regex;

use super::ignore::Ignore;
use super::schema::{References, Schemas};
use super::{Field, Merge, Policy, squeeze};
use crate::finding::Severity;
use crate::parse::{SyntaxError, date, quantity};
use crate::text::suggestion;
use crate::value::{Entry, Node, Span, Value};

pub const KEYS: [&str; 14] = [
    "max_age",
    "expiring_within",
    "owners",
    "flags",
    "not_flags",
    "facts",
    "fields",
    "required_fields",
    "ticket_pattern",
    "date_order",
    "severity",
    "ignore",
    "schemas",
    "allow_unmanaged",
];

type Result<T> = std::result::Result<T, SyntaxError>;

#[derive(Clone)]
pub struct TicketPattern {
    pub written: String,
    pub regex: Regex,
}

impl Policy {
    /// `rules` are the names that `severity` and `ignore` may use.
    pub fn read(root: &Node, rules: &[&str], references: References) -> Result<Self> {
        let mut policy = Self::default();
        for entry in mapping(root, "a policy")? {
            let (key, node) = (entry.key.as_str(), &entry.node);
            match key {
                _ if node.is_null() && KEYS.contains(&key) => {}
                "max_age" => policy.max_age = duration(node)?,
                "expiring_within" => policy.expiring_within = duration(node)?,
                "owners" => policy.owners = list(node, text)?,
                "flags" => policy.flags = list(node, squeezed_name)?,
                "not_flags" => policy.not_flags = list(node, pattern)?,
                "facts" => policy
                    .narrow(&list(node, text)?)
                    .map_err(|why| SyntaxError::new(why.to_string(), node.span))?,
                "fields" => {
                    for entry in mapping(node, "`fields`")? {
                        let field = field(&entry.key, entry.key_span)?;
                        policy
                            .fields
                            .splice(..0, list(&entry.node, |name| Ok((squeezed_name(name)?, field)))?);
                    }
                }
                "required_fields" => {
                    policy.required_fields = list(node, |name| field(&text(name)?, name.span))?
                }
                "ticket_pattern" => policy.ticket_pattern = Some(ticket_pattern(node)?),
                "date_order" => policy.date_order = Some(date_order(node)?),
                "severity" => {
                    let levels = mapping(node, "`severity`")?.iter().map(|entry| severity(entry, rules));
                    policy.severity = levels.collect::<Result<_>>()?;
                }
                "ignore" => policy.ignore = list(node, |item| Ignore::read(item, rules))?,
                "schemas" => {
                    policy.schemas = Schemas::compile(mapping(node, "`schemas`")?, references)?.into()
                }
                "allow_unmanaged" => policy.allow_unmanaged = list(node, pattern)?,
                "lookup_options" => {
                    for entry in mapping(node, "`lookup_options`")? {
                        one_of(&entry.key, entry.key_span, "setting", &KEYS)?;
                        Merge::read(&entry.node)?;
                    }
                }
                _ => {
                    one_of(key, entry.key_span, "setting", &[&KEYS[..], &["hierarchy", "datadir"]].concat())?;
                    return Err(SyntaxError::new(
                        format!("`{key}` belongs in factsd.yml itself"),
                        entry.key_span,
                    ));
                }
            }
        }
        Ok(policy)
    }
}

pub(super) fn mapping<'a>(node: &'a Node, what: &str) -> Result<&'a [Entry]> {
    match node.is_map() || node.is_null() {
        true => Ok(node.entries()),
        false => Err(SyntaxError::new(format!("{what} must be a mapping, not {}", node.kind()), node.span)),
    }
}

pub(super) fn list<T>(node: &Node, item: impl Fn(&Node) -> Result<T>) -> Result<Vec<T>> {
    node.one_or_many().iter().map(item).collect()
}

pub(super) fn text(node: &Node) -> Result<String> {
    match &node.value {
        Value::Text(text) if text.trim().is_empty() => Err(SyntaxError::new("this is empty", node.span)),
        Value::Text(_) | Value::Int(_) => Ok(node.to_string()),
        _ => Err(SyntaxError::new(format!("expected text, not {}", node.kind()), node.span)),
    }
}

pub(super) fn pattern(node: &Node) -> Result<Pattern> {
    let written = text(node)?;
    Pattern::new(written.trim_start_matches("./").trim_end_matches('/'))
        .map_err(|error| SyntaxError::new(format!("bad pattern: {}", error.msg), node.span))
}

/// The index of `name` among the choices.
pub(super) fn one_of(name: &str, span: Span, what: &str, choices: &[&str]) -> Result<usize> {
    let unknown =
        || SyntaxError::new(format!("unknown {what} `{name}`; {}", suggestion(name, choices)), span);
    choices.iter().position(|choice| *choice == name).ok_or_else(unknown)
}

/// A path or a glob would silently match nothing.
fn squeezed_name(node: &Node) -> Result<CompactString> {
    let name = text(node)?;
    match name.contains(['.', '*', '?', '[']) {
        true => {
            Err(SyntaxError::new(format!("`{name}` is a path or a glob; give the name alone"), node.span))
        }
        false => Ok(squeeze(&name)),
    }
}

fn duration(node: &Node) -> Result<SignedDuration> {
    quantity::duration(&text(node)?).map_err(|why| SyntaxError::new(why, node.span))
}

fn field(name: &str, span: Span) -> Result<Field> {
    let by_any_name = Field::ALL.into_iter().find(|field| field.names().contains(&name));
    by_any_name.map_or_else(|| Ok(Field::ALL[one_of(name, span, "field", &Field::ALL.map(Field::name))?]), Ok)
}

fn ticket_pattern(node: &Node) -> Result<TicketPattern> {
    let written = text(node)?;
    let anchored = written.starts_with('^') || written.ends_with('$');
    let regex = Regex::new(&written)
        .and_then(|regex| if anchored { Ok(regex) } else { Regex::new(&format!("^(?:{written})$")) });
    let regex = regex.map_err(|error| {
        let why = error.to_string();
        let why = why.lines().last().unwrap_or_default().trim_start_matches("error: ");
        SyntaxError::new(format!("bad regular expression: {why}"), node.span)
    })?;
    Ok(TicketPattern { written, regex })
}

fn date_order(node: &Node) -> Result<date::Order> {
    let name = text(node)?.to_lowercase().replace('_', "-");
    let index = one_of(&name, node.span, "date order", &["dmy", "mdy", "day-first", "month-first"])?;
    Ok([date::Order::DayFirst, date::Order::MonthFirst][index % 2])
}

fn severity(entry: &Entry, rules: &[&str]) -> Result<(String, Option<Severity>)> {
    one_of(&entry.key, entry.key_span, "rule", rules)?;
    let level = match entry.node.value {
        // YAML reads a bare `off` as false.
        Value::Bool(false) => None,
        _ => {
            let index = one_of(
                &text(&entry.node)?,
                entry.node.span,
                "severity",
                &["error", "warning", "note", "off"],
            )?;
            Severity::WORST_FIRST.get(index).copied()
        }
    };
    Ok((entry.key.to_string(), level))
}

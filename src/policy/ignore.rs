//! A finding that somebody has accepted, with their reason.

use glob::Pattern;
use jiff::Timestamp;

use super::pattern::covers;
use super::rule_name::RuleName;
use super::shape::{Result, choice, list, mapping, pattern, text, unknown};
use crate::parse::date::{self, Moment};
use crate::parse::document::SyntaxError;
use crate::parse::value::{Node, Span};

const KEYS: [&str; 6] = ["rule", "path", "key", "host", "reason", "expires"];

#[derive(Clone, Default)]
pub struct Ignore {
    pub rules: Vec<RuleName>,
    paths: Vec<Pattern>,
    keys: Vec<Pattern>,
    hosts: Vec<Pattern>,
    pub expires: Option<Moment>,
    /// The same for this entry in every policy that it is merged into.
    pub identity: String,
    pub span: Span,
}

impl Ignore {
    pub(super) fn read(node: &Node) -> Result<Self> {
        let entries = mapping(node, "an ignore, with its `rule` and `reason`,")?;
        let span = entries.first().map_or(node.span, |first| first.key_span);
        let lacks = |key: &str, span| SyntaxError::new(format!("an ignore needs a `{key}`"), span);
        let mut ignore = Self { identity: node.to_json(), span, ..Self::default() };
        for entry in entries {
            let node = &entry.node;
            match entry.key.as_str() {
                "rule" => ignore.rules = list(node, |name| choice(&text(name)?, name.span, "rule"))?,
                "path" => ignore.paths = list(node, pattern)?,
                "key" => ignore.keys = list(node, pattern)?,
                "host" => ignore.hosts = list(node, pattern)?,
                "expires" => ignore.expires = Some(expiry(node)?),
                "reason" if text(node).is_err() => return Err(lacks("reason", entry.key_span)),
                "reason" => {}
                key => return Err(unknown(key, entry.key_span, "key", &KEYS)),
            }
        }
        match ["rule", "reason"].into_iter().find(|key| node.get(key).is_none()) {
            Some(key) => Err(lacks(key, span)),
            None => Ok(ignore),
        }
    }

    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires.is_some_and(|expires| now > expires.end())
    }

    pub fn matches(&self, rule: RuleName, host: &str, path: &str, key: Option<&str>) -> bool {
        self.rules.contains(&rule)
            && is_open_or_any(&self.hosts, |pattern| pattern.matches(host))
            && is_open_or_any(&self.keys, |pattern| key.is_some_and(|key| covers(pattern, key, '.')))
            && is_open_or_any(&self.paths, |pattern| covers_a_tail(pattern, path))
    }

    /// Whether it is meant for some hosts only.
    pub fn names_hosts(&self) -> bool {
        !self.hosts.is_empty()
    }

    /// `hyphenated-key, empty-fact`
    pub fn rule_list(&self) -> String {
        self.rules.iter().map(|rule| rule.as_str()).collect::<Vec<_>>().join(", ")
    }
}

fn expiry(node: &Node) -> Result<Moment> {
    date::parse(&text(node)?, None)
        .map_err(|_| SyntaxError::new("`expires` must be a date, such as 2027-03-31", node.span))
}

fn is_open_or_any(patterns: &[Pattern], test: impl Fn(&Pattern) -> bool) -> bool {
    patterns.is_empty() || patterns.iter().any(test)
}

/// A `path` may name the file alone, or any of the directories before it too.
fn covers_a_tail(pattern: &Pattern, path: &str) -> bool {
    let mut tails = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
    covers(pattern, path, '/') || tails.any(|tail| covers(pattern, tail, '/'))
}

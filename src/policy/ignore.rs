//! A finding that somebody has accepted, with their reason.

use glob::Pattern;
use jiff::Timestamp;

use super::covers;
use super::read::{list, mapping, one_of, pattern, text};
use crate::finding::Finding;
use crate::parse::SyntaxError;
use crate::parse::date::{self, Moment};
use crate::value::{Node, Span};

#[derive(Clone, Default)]
pub struct Ignore {
    pub rules: Vec<String>,
    paths: Vec<Pattern>,
    keys: Vec<Pattern>,
    hosts: Vec<Pattern>,
    pub expires: Option<Moment>,
    /// The same for this entry in every policy that it is merged into.
    pub identity: String,
    pub span: Span,
}

impl Ignore {
    pub(super) fn read(node: &Node, rules: &[&str]) -> Result<Self, SyntaxError> {
        let entries = mapping(node, "an ignore, with its `rule` and `reason`,")?;
        let span = entries.first().map_or(node.span, |first| first.key_span);
        let mut ignore = Self { identity: node.to_json(), span, ..Self::default() };
        let rule = |name: &Node| Ok(rules[one_of(&text(name)?, name.span, "rule", rules)?].to_owned());
        for entry in entries {
            let node = &entry.node;
            match entry.key.as_str() {
                "rule" => ignore.rules = list(node, rule)?,
                "path" => ignore.paths = list(node, pattern)?,
                "key" => ignore.keys = list(node, pattern)?,
                "host" => ignore.hosts = list(node, pattern)?,
                "reason" => {
                    _ = text(node)
                        .map_err(|_| SyntaxError::new("an ignore needs a `reason`", entry.key_span))?
                }
                "expires" => {
                    let unreadable =
                        |_| SyntaxError::new("`expires` must be a date, such as 2027-03-31", node.span);
                    ignore.expires = Some(date::parse(&text(node)?, None).map_err(unreadable)?);
                }
                key => {
                    _ = one_of(
                        key,
                        entry.key_span,
                        "key",
                        &["rule", "path", "key", "host", "reason", "expires"],
                    )?
                }
            }
        }
        match ["rule", "reason"].into_iter().find(|key| node.get(key).is_none()) {
            Some(key) => Err(SyntaxError::new(format!("an ignore needs a `{key}`"), span)),
            None => Ok(ignore),
        }
    }

    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires.is_some_and(|expires| now > expires.end())
    }

    /// A `path` may name the file alone, or any directories before it too.
    pub fn matches(&self, finding: &Finding, host: &str) -> bool {
        let passes = |patterns: &[Pattern], test: &dyn Fn(&Pattern) -> bool| {
            patterns.is_empty() || patterns.iter().any(test)
        };
        let path = &finding.path;
        let tails = || std::iter::once(0).chain(path.match_indices('/').map(|(slash, _)| slash + 1));
        self.rules.iter().any(|rule| rule == finding.rule)
            && passes(&self.hosts, &|pattern| pattern.matches(host))
            && passes(&self.keys, &|pattern| {
                finding.key.as_ref().is_some_and(|key| covers(pattern, key, '.'))
            })
            && passes(&self.paths, &|pattern| tails().any(|start| covers(pattern, &path[start..], '/')))
    }

    /// Whether it is meant for some hosts only.
    pub fn names_hosts(&self) -> bool {
        !self.hosts.is_empty()
    }
}

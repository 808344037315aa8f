//! The patterns that a policy gives for paths, keys and tickets.

use glob::Pattern;
use regex::Regex;

use super::shape::text;
use crate::parse::document::SyntaxError;
use crate::parse::value::Node;

/// Whether the pattern names this path, or something that the path lies within.
pub fn covers(pattern: &Pattern, path: &str, separator: char) -> bool {
    pattern.as_str() == path
        || pattern.matches(path)
        || path.match_indices(separator).any(|(end, _)| pattern.matches(&path[..end]))
}

#[derive(Clone)]
pub struct TicketPattern {
    pub written: String,
    pub regex: Regex,
}

impl TicketPattern {
    /// It must match the whole ticket, unless it has an anchor of its own.
    pub(super) fn compile(node: &Node) -> Result<Self, SyntaxError> {
        let compile = |pattern: &str| {
            Regex::new(pattern).map_err(|error| {
                let explanation = error.to_string();
                let why = explanation.lines().last().unwrap_or_default().trim_start_matches("error: ");
                SyntaxError::new(format!("bad regular expression: {why}"), node.span)
            })
        };
        let written = text(node)?;
        // Compiled as written first, since `a)(b` would pass once it is in parentheses.
        let mut regex = compile(&written)?;
        if !written.starts_with('^') && !written.ends_with('$') {
            regex = compile(&format!("^(?:{written})$"))?;
        }
        Ok(Self { written, regex })
    }
}

//! One fault on one host, and how to mend it.

use super::fix::Fix;
use crate::parse::lines::{Excerpt, Lines};
use crate::parse::value::Span;
use crate::policy::rule_name::{RuleName, Severity};

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: RuleName,
    pub severity: Severity,
    pub path: String,
    pub span: Option<Span>,
    /// Line and column, where the fault is at one place in a file.
    pub position: Option<(usize, usize)>,
    /// The same, just past the end of that place.
    pub end: Option<(usize, usize)>,
    /// The dotted path from `ansible_local` to the value at fault.
    pub key: Option<String>,
    /// For a finding about a freeze. It is empty if the freeze has none.
    pub ticket: Option<String>,
    /// Holds key paths and exemption fields, never other values: it goes into fleet reports.
    pub message: String,
    pub why: &'static str,
    pub help: String,
    pub fix: Option<Fix>,
    /// The host's own text, so it is kept only for files on this machine.
    pub excerpt: Option<Excerpt>,
}

impl Finding {
    /// Points it at a place in a file on this machine.
    pub fn at(self, lines: &Lines, span: Span) -> Self {
        Self {
            span: Some(span),
            position: Some(lines.locate(span.start as usize)),
            end: Some(lines.locate(span.end.max(span.start) as usize)),
            excerpt: Some(lines.excerpt(span)),
            ..self
        }
    }
}

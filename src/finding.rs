//! One fault on one host, and how to mend it.

use serde::Serialize;

use crate::text::{Excerpt, Lines};
use crate::value::Span;

#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl Severity {
    pub const WORST_FIRST: [Self; 3] = [Self::Error, Self::Warning, Self::Note];

    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub path: String,
    pub span: Option<Span>,
    /// Line and column, where the fault is at one place in a file.
    pub position: Option<(usize, usize)>,
    /// The dotted path from `ansible_local` to the value at fault.
    pub key: Option<String>,
    /// Holds key paths and exemption fields, never other values: it goes into fleet reports.
    pub message: String,
    pub why: &'static str,
    pub help: String,
    /// The host's own text, which may hold secrets. Kept only for files on this machine.
    pub excerpt: Option<Excerpt>,
}

impl Finding {
    /// Points it at a place in a file on this machine.
    pub fn at(self, lines: &Lines, span: Span) -> Self {
        Self {
            span: Some(span),
            position: Some(lines.locate(span.start as usize)),
            excerpt: Some(lines.excerpt(span)),
            ..self
        }
    }
}

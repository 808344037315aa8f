//! The text of one Ansible fact: JSON if it is that, else INI.

use super::ini::{self, Newlines};
use super::{Document, Limits, diagnose, json, python};
use crate::value::{Node, Span};

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum Syntax {
    #[default]
    Json,
    Ini,
}

/// Python strips a file and mends its line ends, and takes a script's output as it comes.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Channel {
    File,
    Output,
}

/// What `setup` would make of the text, and what is wrong with it. There may be both.
#[derive(Debug, Default)]
pub struct Reading {
    pub syntax: Syntax,
    pub document: Option<Document>,
    pub flaw: Option<Flaw>,
}

#[derive(Debug)]
pub struct Flaw {
    pub kind: FlawKind,
    pub cause: String,
    pub help: String,
    pub span: Span,
}

#[derive(Debug, Eq, PartialEq)]
pub enum FlawKind {
    Syntax,
    /// An INI section or option, written twice.
    Repeated,
    /// With Python's words for it.
    Interpolation(String),
    /// Broken JSON that happens to be INI.
    Misread,
    Empty,
    /// Past a limit, or a value that Ansible's controller does not accept.
    Refused,
}

impl Flaw {
    pub fn new(kind: FlawKind, cause: impl Into<String>, help: impl Into<String>, span: Span) -> Self {
        Self { kind, cause: cause.into(), help: help.into(), span }
    }
}

pub fn read(text: &str, channel: Channel, limits: Limits) -> Reading {
    let (body, newlines) = match channel {
        Channel::File => (python::strip(text), Newlines::Universal),
        Channel::Output => (text, Newlines::LineFeed),
    };
    let json_error = match json::parse_within(body, text, limits.depth) {
        Ok(document) => return accepted(Syntax::Json, document, text),
        Err(json::Error::TooDeep { at }) => {
            let cause = format!("it is nested deeper than the limit of {}", limits.depth);
            return refused(
                cause,
                "flatten it, or raise the limit with `--max-depth`",
                Span::new(at, at + 1),
            );
        }
        Err(error) => error,
    };
    if json_error.is_lone_surrogate() {
        let mended = json::without_lone_surrogates(text);
        if mended != text {
            let reading = read(&mended, channel, limits);
            if reading.syntax == Syntax::Json {
                return refusing_lost_text(reading, "it has half of a `\\u` surrogate pair", Span::default());
            }
        }
    }
    // Twice the limit, so that a file of the largest size can still have a `%` or a `[DEFAULT]`.
    let parsed = ini::parse(body, text, newlines)
        .and_then(|sections| Ok((sections.resolve(limits.size.saturating_mul(2))?, sections.has_defaults())));
    match parsed {
        Ok((root, has_defaults)) => {
            let flaw = diagnose::hollow(&root, has_defaults, text, json_error);
            let reading = accepted(Syntax::Ini, Document { root, repeats: Vec::new() }, text);
            Reading { flaw: reading.flaw.or(flaw), ..reading }
        }
        Err(error) => {
            let flaw = diagnose::unreadable(text, channel, json_error, error);
            Reading { syntax: Syntax::Ini, document: None, flaw: Some(flaw) }
        }
    }
}

/// Refuses a reading in which a replacement character, standing for what is not Unicode, reached the value.
pub fn refusing_lost_text(reading: Reading, cause: &str, span: Span) -> Reading {
    let lost = |text: &str| {
        text.contains(|character| {
            character == char::REPLACEMENT_CHARACTER || crate::text::stray_byte(character).is_some()
        })
    };
    match &reading.document {
        Some(document) if document.root.any(&lost, &|node| node.as_str().is_some_and(lost)) => {
            refused(cause, "write it as UTF-8; Ansible fails the task on anything else", span)
        }
        _ => reading,
    }
}

fn accepted(syntax: Syntax, document: Document, text: &str) -> Reading {
    const RESERVED: &str = "__ansible_type";
    let reserved = |node: &Node| node.entries().iter().any(|entry| entry.key == RESERVED);
    if document.root.any(&|_| false, &reserved) {
        let span = text.find(RESERVED).map(|at| Span::new(at, at + RESERVED.len())).unwrap_or_default();
        return refused(format!("Ansible reserves the key `{RESERVED}`"), "rename the key", span);
    }
    Reading { syntax, document: Some(document), flaw: None }
}

fn refused(cause: impl Into<String>, help: &str, span: Span) -> Reading {
    Reading { flaw: Some(Flaw::new(FlawKind::Refused, cause, help, span)), ..Reading::default() }
}

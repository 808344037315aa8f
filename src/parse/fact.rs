//! The text of one Ansible fact: JSON if it is that, else INI.

use super::cause::{RESERVED_KEY, TextCause};
use super::diagnose::{self, Channel, Diagnosis, InSetup};
use super::document::{Document, Limits};
use super::ini::{self, Newlines};
use super::text::stray_byte;
use super::value::{Node, Span};
use super::{json, python};

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum Syntax {
    #[default]
    Json,
    Ini,
}

/// What `setup` would make of the text, and what is wrong with it. There may be both.
#[derive(Debug, Default)]
pub struct Reading {
    pub syntax: Syntax,
    pub document: Option<Document>,
    pub diagnosis: Option<Diagnosis>,
}

pub fn read(text: &str, channel: Channel, limits: Limits) -> Reading {
    let (body, newlines) = match channel {
        Channel::File => (python::strip(text), Newlines::Universal),
        Channel::Output => (text, Newlines::LineFeed),
    };
    let json_error = match json::parse_within(body, text, limits.depth) {
        Ok(document) => return accepted(Syntax::Json, document, text),
        Err(json::Error::TooDeep { at }) => {
            return refused(TextCause::TooDeep { limit: limits.depth }, Span::new(at, at + 1));
        }
        Err(error) => error,
    };
    if json_error.is_lone_surrogate()
        && let Some(reading) = read_past_lone_surrogates(text, channel, limits)
    {
        return reading;
    }

    match read_ini(body, text, newlines, limits) {
        Ok((root, has_defaults)) => {
            let empty_or_misread = diagnose::empty_or_misread(&root, has_defaults, text, json_error);
            let reading = accepted(Syntax::Ini, Document { root, repeats: Vec::new() }, text);
            Reading { diagnosis: reading.diagnosis.or(empty_or_misread), ..reading }
        }
        Err(ini_error) => {
            let diagnosis = diagnose::unreadable(text, channel, json_error, ini_error);
            Reading { syntax: Syntax::Ini, document: None, diagnosis: Some(diagnosis) }
        }
    }
}

/// The value, and whether the text has a `[DEFAULT]` section.
fn read_ini(body: &str, text: &str, newlines: Newlines, limits: Limits) -> Result<(Node, bool), ini::Error> {
    let sections = ini::parse(body, text, newlines)?;
    // Twice the limit, so that a file of the largest size can still have a `%` or a `[DEFAULT]`.
    let root = sections.resolve(limits.size.saturating_mul(2))?;
    Ok((root, sections.has_defaults()))
}

/// Python reads such JSON, and Ansible fails only if the broken string ends up in the value.
fn read_past_lone_surrogates(text: &str, channel: Channel, limits: Limits) -> Option<Reading> {
    let mended = json::without_lone_surrogates(text);
    if mended == text {
        return None;
    }
    let reading = read(&mended, channel, limits);
    if reading.syntax != Syntax::Json {
        return None;
    }
    Some(refusing_lost_text(reading, TextCause::LoneSurrogate, Span::default()))
}

/// Refuses a reading in which a replacement character, standing for what is not Unicode, reached the value.
pub fn refusing_lost_text(reading: Reading, cause: TextCause, span: Span) -> Reading {
    let is_stand_in = |character| character == char::REPLACEMENT_CHARACTER || stray_byte(character).is_some();
    let has_lost_text = |node: &Node| {
        node.as_str().is_some_and(|text| text.contains(is_stand_in))
            || node.entries().iter().any(|entry| entry.key.contains(is_stand_in))
    };
    match &reading.document {
        Some(document) if document.root.any(&has_lost_text) => refused(cause, span),
        _ => reading,
    }
}

fn accepted(syntax: Syntax, document: Document, text: &str) -> Reading {
    // The key has underscores, written plainly or as escapes. Looking for them is quicker than the walk.
    let may_have_it = memchr::memchr2(b'_', b'\\', text.as_bytes()).is_some();
    if may_have_it && document.root.any(&|node| node.get(RESERVED_KEY).is_some()) {
        let span = text.find(RESERVED_KEY).map(|at| Span::new(at, at + RESERVED_KEY.len()));
        return refused(TextCause::ReservedKey, span.unwrap_or_default());
    }
    Reading { syntax, document: Some(document), diagnosis: None }
}

fn refused(cause: TextCause, span: Span) -> Reading {
    Reading { diagnosis: Some(Diagnosis { cause, span, in_setup: InSetup::Failure }), ..Reading::default() }
}

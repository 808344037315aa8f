//! Why a fact is neither JSON nor INI, in terms of the mistake that its author made.

use jiter::JsonErrorType as Json;

use super::cause::{Emptiness, JsonMistake, TextCause};
use super::document::Limits;
use super::text::BOM;
use super::value::{Node, Span};
use super::{ini, json, scalar, yaml};

/// Python strips a file and mends its line ends, and takes a script's output as it comes.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Channel {
    File,
    Output,
}

#[derive(Debug)]
pub struct Diagnosis {
    pub cause: TextCause,
    pub span: Span,
    pub in_setup: InSetup,
}

/// What becomes of such text in Ansible's `setup`.
#[derive(Debug)]
pub enum InSetup {
    Accepted,
    Warning,
    /// With Python's words for the stray `%`.
    InterpolationWarning(String),
    Failure,
}

/// For text that both readers refused.
pub fn unreadable(text: &str, channel: Channel, as_json: json::Error, as_ini: ini::Error) -> Diagnosis {
    // What `setup` does depends on how INI failed, whatever the author's mistake was.
    let in_setup = match &as_ini {
        ini::Error::Interpolation { python, .. } => InSetup::InterpolationWarning(python.clone()),
        ini::Error::TooLarge => InSetup::Failure,
        _ => InSetup::Warning,
    };
    let (cause, span) = if let Some(damage) = damage(text) {
        damage
    } else if looks_like_json(text) {
        let (mistake, span) = json_mistake(text, as_json);
        (TextCause::Json(mistake), span)
    } else {
        ini_mistake(text, channel, as_ini)
    };
    Diagnosis { cause, span, in_setup }
}

/// INI accepted the text, but may have found nothing in it, or taken a broken JSON list for a section.
pub fn empty_or_misread(
    root: &Node,
    has_defaults: bool,
    text: &str,
    as_json: json::Error,
) -> Option<Diagnosis> {
    let has_options = root.entries().iter().any(|section| !section.node.entries().is_empty());
    let accepted = |cause, span| Some(Diagnosis { cause, span, in_setup: InSetup::Accepted });
    let Some(first) = root.entries().first() else {
        let emptiness = if has_defaults {
            Emptiness::OnlyDefaults
        } else if text.trim().is_empty() {
            Emptiness::Blank
        } else {
            Emptiness::OnlyComments
        };
        return accepted(TextCause::Empty(emptiness), Span::default());
    };

    let starts_like_json = first.key.trim_start().starts_with(['{', '[']);
    let is_bare_list = !has_options && (looks_like_json(text) || first.key.contains(','));
    if starts_like_json || is_bare_list {
        let (mistake, span) = json_mistake(text, as_json);
        return accepted(TextCause::JsonReadAsIni(mistake), span);
    }
    if has_options {
        return None;
    }
    accepted(TextCause::Empty(Emptiness::NoOptions), first.key_span)
}

/// What spoils a file of any format.
fn damage(text: &str) -> Option<(TextCause, Span)> {
    let start = text.trim_start();
    if start.starts_with(BOM) {
        return Some((TextCause::ByteOrderMark, Span::of(&start[..BOM.len_utf8()], text)));
    }
    if let Some(nul) = text.find('\0') {
        return Some((TextCause::NulBytes, Span::new(nul, nul + 1)));
    }
    let marker = text.lines().find(|line| line.starts_with("<<<<<<< "))?;
    Some((TextCause::MergeConflict, Span::of(marker, text)))
}

fn looks_like_json(text: &str) -> bool {
    let start = text.trim_start();
    let Some(rest) = start.strip_prefix('[') else { return start.starts_with(['{', '"']) };
    let bracket_is_alone = rest.lines().next().is_none_or(|line| line.trim().is_empty());
    bracket_is_alone || rest.trim_start().starts_with(['{', '[', '"', '\''])
}

fn ini_mistake(text: &str, channel: Channel, error: ini::Error) -> (TextCause, Span) {
    let span = error.span();
    if !matches!(error, ini::Error::NoSection(_)) {
        return (TextCause::Ini(error), span);
    }

    // With no section, the text was perhaps never meant to be INI.
    let start = text.trim_start();
    let first_line = Span::of(start.lines().next().unwrap_or(start), text);
    if ends_in_json(text) {
        let cause = match channel {
            Channel::File => TextCause::CommentBeforeJson,
            Channel::Output => TextCause::MessageBeforeJson,
        };
        (cause, first_line)
    } else if is_yaml(text) {
        (TextCause::Yaml, first_line)
    } else if span.slice(text).contains(['=', ':']) {
        (TextCause::Ini(error), span)
    } else {
        (TextCause::PlainText, span)
    }
}

fn ends_in_json(text: &str) -> bool {
    let Some(line) = text.lines().find(|line| line.starts_with(['{', '['])) else { return false };
    json::parse(&text[Span::of(line, text).range().start..], Limits::default().depth).is_ok()
}

fn is_yaml(text: &str) -> bool {
    // Naming the cause is not worth expanding much.
    let limits = Limits { size: 1 << 16, ..Limits::default() };
    yaml::parse(text, scalar::ansible, limits).is_ok_and(|read| !read.root.is_scalar())
}

fn json_mistake(text: &str, error: json::Error) -> (JsonMistake, Span) {
    let (kind, at) = match error {
        json::Error::Syntax { kind, at } => (kind, at),
        json::Error::TooDeep { at } => (Json::RecursionLimitExceeded, at),
    };
    let (before, rest) = text.split_at(text.floor_char_boundary(at));
    let here = Span::of(&rest[..rest.ceil_char_boundary(1)], text);
    let written = before.trim_end();
    let previous = Span::of(&written[written.floor_char_boundary(written.len().saturating_sub(1))..], text);

    match kind {
        Json::TrailingComma => return (JsonMistake::TrailingComma, previous),
        Json::EofWhileParsingList
        | Json::EofWhileParsingObject
        | Json::EofWhileParsingString
        | Json::EofWhileParsingValue => return (JsonMistake::CutShort, previous),
        _ => {}
    }
    if let Some(mistake) = foreign_syntax(before, rest) {
        return (mistake, here);
    }
    let word_start = before.trim_end_matches(char::is_alphabetic).len();
    if let Some(name) = ["True", "False", "None"].iter().find(|name| text[word_start..].starts_with(*name)) {
        return (JsonMistake::PythonLiteral, Span::new(word_start, word_start + name.len()));
    }
    let mistake = match kind {
        _ if rest.starts_with(['\u{a0}', '\u{200b}', BOM]) => JsonMistake::InvisibleSpace,
        Json::TrailingCharacters => JsonMistake::TextAfter,
        Json::KeyMustBeAString => JsonMistake::UnquotedKey,
        Json::ExpectedListCommaOrEnd | Json::ExpectedObjectCommaOrEnd => JsonMistake::MissingPunctuation,
        Json::InvalidEscape => JsonMistake::StrayBackslash,
        Json::ControlCharacterWhileParsingString => JsonMistake::RawControlCharacter,
        Json::NumberOutOfRange => JsonMistake::HugeNumber,
        other => JsonMistake::Other(other),
    };
    (mistake, here)
}

/// What belongs to another language, at the place where reading stopped.
fn foreign_syntax(before: &str, rest: &str) -> Option<JsonMistake> {
    if rest.starts_with("{%") || before.ends_with('{') && rest.starts_with(['{', '%']) {
        return Some(JsonMistake::UnrenderedJinja);
    }
    match rest.chars().next()? {
        '\'' => Some(JsonMistake::SingleQuotes),
        '“' | '”' | '‘' | '’' => Some(JsonMistake::TypographicQuotes),
        '#' | '/' => Some(JsonMistake::Comment),
        _ => None,
    }
}

//! Why a fact is neither JSON nor INI, in the terms of the slip that its author made.

use jiter::JsonErrorType as Json;

use super::fact::{Channel, Flaw, FlawKind};
use super::{Limits, SyntaxError, ini, json, scalar, yaml};
use crate::value::{Node, Span};

pub const BOM: char = '\u{feff}';

fn syntax(cause: impl Into<String>, help: &str, span: Span) -> Flaw {
    Flaw::new(FlawKind::Syntax, cause, help, span)
}

/// Both readers refused the text.
pub fn unreadable(text: &str, channel: Channel, as_json: json::Error, as_ini: ini::Error) -> Flaw {
    // What `setup` does depends on how INI failed, whatever the author's slip was.
    let kind = match &as_ini {
        ini::Error::Repeated { .. } if !looks_like_json(text.trim_start()) => FlawKind::Repeated,
        ini::Error::Interpolation { python, .. } => FlawKind::Interpolation(python.clone()),
        ini::Error::TooLarge => FlawKind::Refused,
        _ => FlawKind::Syntax,
    };
    Flaw { kind, ..slip(text, channel, as_json, as_ini) }
}

fn slip(text: &str, channel: Channel, as_json: json::Error, as_ini: ini::Error) -> Flaw {
    let start = text.trim_start();
    let first_line = Span::of(start.lines().next().unwrap_or(start), text);
    if start.starts_with(BOM) {
        let span = Span::of(&start[..BOM.len_utf8()], text);
        return syntax("it starts with a byte order mark (BOM)", "save it as UTF-8 without a BOM", span);
    }
    if let Some(nul) = text.find('\0') {
        let cause = "it holds NUL bytes, so it is binary, damaged or in the UTF-16 encoding";
        return syntax(cause, "save it as UTF-8 text", Span::new(nul, nul + 1));
    }
    if let Some(marker) = text.lines().find(|line| line.starts_with("<<<<<<< ")) {
        return syntax("it holds a merge conflict", "resolve the conflict", Span::of(marker, text));
    }
    if looks_like_json(start) {
        return broken_json(text, as_json);
    }
    let help = match &as_ini {
        ini::Error::NoSection(span) => match without_section(text, channel, first_line) {
            Some(flaw) => return flaw,
            None if span.slice(text).contains(['=', ':']) => {
                "add a first line such as `[general]`, or write JSON"
            }
            None => {
                return syntax(
                    "it is plain text, not JSON or INI",
                    "write JSON: a string needs quotes",
                    *span,
                );
            }
        },
        ini::Error::NotAnOption(_) => "give the option a value, or indent the line to continue the one above",
        ini::Error::Repeated { .. } => "keep one of the two; in INI, option names ignore case",
        ini::Error::Interpolation { .. } => "write a percent sign as `%%`, or write the fact as JSON",
        ini::Error::TooLarge => "use fewer `%(option)s` references and defaults, or raise `--max-size`",
    };
    let SyntaxError { message, span } = as_ini.into();
    syntax(message, help, span)
}

/// INI accepted the text, but may have found nothing in it, or taken a broken JSON list for a section.
pub fn hollow(root: &Node, has_defaults: bool, text: &str, as_json: json::Error) -> Option<Flaw> {
    let has_options = root.entries().iter().any(|section| !section.node.entries().is_empty());
    let first = root.entries().first();
    let misread = first.is_some_and(|section| {
        section.key.trim_start().starts_with(['{', '['])
            || !has_options && (looks_like_json(text.trim_start()) || section.key.contains(','))
    });
    if misread {
        let flaw = broken_json(text, as_json);
        let cause = format!("{}, so Ansible reads the broken JSON as an INI section name", flaw.cause);
        return Some(Flaw { kind: FlawKind::Misread, cause, ..flaw });
    }
    let (cause, help) = match first {
        _ if has_options => return None,
        Some(_) => ("its sections have no options", "add the options, or remove the file"),
        None if has_defaults => ("it has only `[DEFAULT]`, which Ansible drops", "rename that section"),
        None if text.trim().is_empty() => {
            ("it is empty", "restore its content, or write `{}` to mean nothing")
        }
        None => ("it has only comments", "restore its content, or write `{}` to mean nothing"),
    };
    Some(Flaw::new(FlawKind::Empty, cause, help, first.map(|section| section.key_span).unwrap_or_default()))
}

fn looks_like_json(start: &str) -> bool {
    match start.strip_prefix('[') {
        Some(rest) => {
            let on_its_own = rest.lines().next().is_none_or(|line| line.trim().is_empty());
            on_its_own || rest.trim_start().starts_with(['{', '[', '"', '\''])
        }
        None => start.starts_with(['{', '"']),
    }
}

fn without_section(text: &str, channel: Channel, first_line: Span) -> Option<Flaw> {
    let data = text.lines().find(|line| line.starts_with(['{', '[']));
    if let Some(rest) = data.map(|line| &text[Span::of(line, text).start as usize..])
        && json::parse(rest, Limits::default().depth).is_ok()
    {
        return Some(match channel {
            Channel::Output => {
                syntax("other text comes before the JSON", "print messages to stderr", first_line)
            }
            Channel::File => syntax("a comment or other text comes before the JSON", "remove it", first_line),
        });
    }
    // Naming the cause is not worth expanding much.
    let limits = Limits { size: 1 << 16, ..Limits::default() };
    let is_yaml = yaml::parse(text, scalar::ansible, limits).is_ok_and(|read| !read.root.is_scalar());
    is_yaml.then(|| syntax("it is YAML, which Ansible does not read here", "write it as JSON", first_line))
}

fn broken_json(text: &str, error: json::Error) -> Flaw {
    let (kind, at) = match error {
        json::Error::Syntax { kind, at } => (kind, at),
        json::Error::TooDeep { at } => (Json::RecursionLimitExceeded, at),
    };
    let (before, rest) = text.split_at(text.floor_char_boundary(at));
    let span = Span::of(&rest[..rest.ceil_char_boundary(1)], text);
    let last = before.trim_end();
    let previous = Span::of(&last[last.floor_char_boundary(last.len().saturating_sub(1))..], text);
    let word = before.trim_end_matches(char::is_alphabetic).len();
    let python = ["True", "False", "None"].into_iter().find(|name| text[word..].starts_with(name));
    let unrendered = rest.starts_with("{%") || before.ends_with('{') && rest.starts_with(['{', '%']);
    let (cause, help, span) = match kind {
        Json::TrailingComma => ("the JSON has a trailing comma", "remove the comma", previous),
        Json::EofWhileParsingList
        | Json::EofWhileParsingObject
        | Json::EofWhileParsingString
        | Json::EofWhileParsingValue => (
            "the JSON is cut short",
            "restore the end of the file, or close the open bracket or quote",
            previous,
        ),
        _ if unrendered => {
            ("it holds Jinja that was never rendered", "deploy it with `template`, not `copy`", span)
        }
        _ if rest.starts_with('\'') => {
            ("the JSON has single quotes", "use double quotes (`| to_json` in a template)", span)
        }
        _ if rest.starts_with(['“', '”', '‘', '’']) => {
            ("the JSON has typographic quotes", "use plain double quotes", span)
        }
        _ if rest.starts_with(['#', '/']) => ("the JSON has a comment", "remove it, or make it a key", span),
        _ if python.is_some() => (
            "the JSON has Python's `True`, `False` or `None`",
            "write `true`, `false` or `null` (`| to_json` in a template)",
            Span::new(word, word + python.map_or(0, str::len)),
        ),
        _ if rest.starts_with(['\u{a0}', '\u{200b}', BOM]) => {
            ("the JSON has a no-break or invisible space", "use a plain space", span)
        }
        Json::TrailingCharacters => {
            ("more text follows the JSON", "keep one JSON value, and nothing after it", span)
        }
        Json::KeyMustBeAString => ("a JSON key has no quotes", "put the key in double quotes", span),
        Json::ExpectedListCommaOrEnd | Json::ExpectedObjectCommaOrEnd => {
            ("the JSON lacks a comma, a quote or a closing bracket", "add it before this place", span)
        }
        Json::InvalidEscape => ("a JSON string has a stray backslash", "write it as `\\\\`", span),
        Json::ControlCharacterWhileParsingString => (
            "a JSON string has a raw line break or control character",
            "close the string, or write `\\n`",
            span,
        ),
        Json::NumberOutOfRange => ("a number has more than 4300 digits", "write it as a string", span),
        kind => {
            return syntax(
                format!("it is not valid JSON: {kind}"),
                "correct it; text needs double quotes",
                span,
            );
        }
    };
    syntax(cause, help, span)
}

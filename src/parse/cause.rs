//! The causes for which a fact's text cannot be used, and the words for each.

use std::fmt;

use jiter::JsonErrorType;

use super::ini;

/// A key that makes Ansible take a mapping for one of its own objects.
pub const RESERVED_KEY: &str = "__ansible_type";

#[derive(Debug)]
pub enum TextCause {
    ByteOrderMark,
    NulBytes,
    MergeConflict,
    Yaml,
    PlainText,
    CommentBeforeJson,
    MessageBeforeJson,
    Json(JsonMistake),
    /// Broken JSON that starts with `[`, and so passes for an INI section.
    JsonReadAsIni(JsonMistake),
    Ini(ini::Error),
    Empty(Emptiness),
    TooDeep {
        limit: usize,
    },
    ReservedKey,
    LoneSurrogate,
    NotUtf8,
}

#[derive(Debug, PartialEq)]
pub enum JsonMistake {
    TrailingComma,
    CutShort,
    UnrenderedJinja,
    SingleQuotes,
    TypographicQuotes,
    Comment,
    PythonLiteral,
    InvisibleSpace,
    TextAfter,
    UnquotedKey,
    MissingPunctuation,
    StrayBackslash,
    RawControlCharacter,
    HugeNumber,
    Other(JsonErrorType),
}

#[derive(Clone, Copy, Debug)]
pub enum Emptiness {
    Blank,
    OnlyComments,
    OnlyDefaults,
    NoOptions,
}

impl TextCause {
    pub fn json_mistake(&self) -> Option<&JsonMistake> {
        match self {
            Self::Json(mistake) | Self::JsonReadAsIni(mistake) => Some(mistake),
            _ => None,
        }
    }

    pub fn help(&self) -> &'static str {
        match self {
            Self::ByteOrderMark => "save it as UTF-8 without a BOM",
            Self::NulBytes => "save it as UTF-8 text",
            Self::MergeConflict => "resolve the conflict",
            Self::Yaml => "write it as JSON",
            Self::PlainText => "write JSON: a string needs quotes",
            Self::CommentBeforeJson => "remove it",
            Self::MessageBeforeJson => "print messages to stderr",
            Self::Json(mistake) | Self::JsonReadAsIni(mistake) => mistake.help(),
            Self::Ini(ini::Error::NoSection(_)) => "add a first line such as `[general]`, or write JSON",
            Self::Ini(ini::Error::NotAnOption(_)) => {
                "give the option a value, or indent the line to continue the one above"
            }
            Self::Ini(ini::Error::Repeated { .. }) => "keep one of the two; in INI, option names ignore case",
            Self::Ini(ini::Error::Interpolation { .. }) => {
                "write a percent sign as `%%`, or write the fact as JSON"
            }
            Self::Ini(ini::Error::TooLarge) => {
                "use fewer `%(option)s` references and defaults, or raise `--max-size`"
            }
            Self::Empty(Emptiness::Blank | Emptiness::OnlyComments) => {
                "restore its content, or write `{}` to mean nothing"
            }
            Self::Empty(Emptiness::OnlyDefaults) => "rename that section",
            Self::Empty(Emptiness::NoOptions) => "add the options, or remove the file",
            Self::TooDeep { .. } => "flatten it, or raise the limit with `--max-depth`",
            Self::ReservedKey => "rename the key",
            Self::LoneSurrogate | Self::NotUtf8 => {
                "write it as UTF-8; Ansible fails the task on anything else"
            }
        }
    }
}

impl fmt::Display for TextCause {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::ByteOrderMark => write!(out, "it starts with a byte order mark (BOM)"),
            Self::NulBytes => {
                write!(out, "it holds NUL bytes, so it is binary, damaged or in the UTF-16 encoding")
            }
            Self::MergeConflict => write!(out, "it holds a merge conflict"),
            Self::Yaml => write!(out, "it is YAML, which Ansible does not read here"),
            Self::PlainText => write!(out, "it is plain text, not JSON or INI"),
            Self::CommentBeforeJson => write!(out, "a comment or other text comes before the JSON"),
            Self::MessageBeforeJson => write!(out, "other text comes before the JSON"),
            Self::Json(mistake) => write!(out, "{mistake}"),
            Self::JsonReadAsIni(mistake) => {
                write!(out, "{mistake}, so Ansible reads the broken JSON as an INI section name")
            }
            Self::Ini(error) => write!(out, "{error}"),
            Self::Empty(Emptiness::Blank) => write!(out, "it is empty"),
            Self::Empty(Emptiness::OnlyComments) => write!(out, "it has only comments"),
            Self::Empty(Emptiness::OnlyDefaults) => {
                write!(out, "it has only `[DEFAULT]`, which Ansible drops")
            }
            Self::Empty(Emptiness::NoOptions) => write!(out, "its sections have no options"),
            Self::TooDeep { limit } => write!(out, "it is nested deeper than the limit of {limit}"),
            Self::ReservedKey => write!(out, "Ansible reserves the key `{RESERVED_KEY}`"),
            Self::LoneSurrogate => write!(out, "it has half of a `\\u` surrogate pair"),
            Self::NotUtf8 => write!(out, "its encoding is not UTF-8"),
        }
    }
}

impl JsonMistake {
    fn help(&self) -> &'static str {
        match self {
            Self::TrailingComma => "remove the comma",
            Self::CutShort => "restore the end of the file, or close the open bracket or quote",
            Self::UnrenderedJinja => "deploy it with `template`, not `copy`",
            Self::SingleQuotes => "use double quotes (`| to_json` in a template)",
            Self::TypographicQuotes => "use plain double quotes",
            Self::Comment => "remove it, or make it a key",
            Self::PythonLiteral => "write `true`, `false` or `null` (`| to_json` in a template)",
            Self::InvisibleSpace => "use a plain space",
            Self::TextAfter => "keep one JSON value, and nothing after it",
            Self::UnquotedKey => "put the key in double quotes",
            Self::MissingPunctuation => "add it before this place",
            Self::StrayBackslash => "write it as `\\\\`",
            Self::RawControlCharacter => "close the string, or write `\\n`",
            Self::HugeNumber => "write it as a string",
            Self::Other(_) => "correct it; text needs double quotes",
        }
    }
}

impl fmt::Display for JsonMistake {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::TrailingComma => "the JSON has a trailing comma",
            Self::CutShort => "the JSON is cut short",
            Self::UnrenderedJinja => "it holds Jinja that was never rendered",
            Self::SingleQuotes => "the JSON has single quotes",
            Self::TypographicQuotes => "the JSON has typographic quotes",
            Self::Comment => "the JSON has a comment",
            Self::PythonLiteral => "the JSON has Python's `True`, `False` or `None`",
            Self::InvisibleSpace => "the JSON has a no-break or invisible space",
            Self::TextAfter => "more text follows the JSON",
            Self::UnquotedKey => "a JSON key has no quotes",
            Self::MissingPunctuation => "the JSON lacks a comma, a quote or a closing bracket",
            Self::StrayBackslash => "a JSON string has a stray backslash",
            Self::RawControlCharacter => "a JSON string has a raw line break or control character",
            Self::HugeNumber => "a number has more than 4300 digits",
            Self::Other(kind) => return write!(out, "it is not valid JSON: {kind}"),
        })
    }
}

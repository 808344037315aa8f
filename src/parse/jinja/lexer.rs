//! Divides a template into text, comments and tags, and a tag into tokens.

use std::ops::Range;

use super::error::{Error, mistake};

/// The openings and closings of statements, outputs and comments, and how space around them is trimmed.
#[derive(Clone, Eq, Hash, PartialEq)]
pub struct Delimiters {
    pairs: [[String; 2]; 3],
    trim_blocks: bool,
    lstrip_blocks: bool,
}

impl Default for Delimiters {
    fn default() -> Self {
        let pairs = [["{%", "%}"], ["{{", "}}"], ["{#", "#}"]].map(|pair| pair.map(String::from));
        Self { pairs, trim_blocks: true, lstrip_blocks: false }
    }
}

impl Delimiters {
    /// Takes an argument of the `template` module, or a setting of a `#jinja2:` header.
    pub fn set(&mut self, name: &str, value: &str) {
        for (kind, pair) in ["block", "variable", "comment"].iter().zip(&mut self.pairs) {
            for (side, delimiter) in ["start", "end"].iter().zip(pair) {
                if name == format!("{kind}_{side}_string") && !value.is_empty() {
                    *delimiter = value.into();
                }
            }
        }
        let is_on = !["false", "no"].contains(&value.to_lowercase().as_str());
        match name {
            "trim_blocks" => self.trim_blocks = is_on,
            "lstrip_blocks" => self.lstrip_blocks = is_on,
            _ => {}
        }
    }
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Class {
    Name,
    Number,
    Text,
    Operator,
}

pub type Token = (Class, Range<usize>);

pub enum Segment {
    Text,
    Comment,
    Output(Vec<Token>),
    Statement(Vec<Token>),
}

pub fn each_segment(
    text: &str,
    mut delimiters: Delimiters,
    mut take: impl FnMut(Segment, Range<usize>) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut at = 0;
    if let Some(header) = text.strip_prefix("#jinja2:").and_then(|rest| rest.split_inclusive('\n').next()) {
        if header.contains("_prefix") {
            return Err(Error::Unsupported);
        }
        for (name, value) in header.split(',').filter_map(|setting| setting.split_once(':')) {
            delimiters.set(name.trim(), value.trim().trim_matches(['"', '\'']));
        }
        at = "#jinja2:".len() + header.len();
        take(Segment::Comment, 0..at)?;
    }
    let pairs = &delimiters.pairs;
    let opening = |from: usize| {
        let kind_at = |at: usize| {
            (0..3)
                .filter(|kind| text.as_bytes()[at..].starts_with(pairs[*kind][0].as_bytes()))
                .max_by_key(|kind| pairs[*kind][0].len())
        };
        let firsts = [0, 1, 2].map(|kind| pairs[kind][0].as_bytes()[0]);
        (from..text.len())
            .filter(|at| firsts.contains(&text.as_bytes()[*at]))
            .find_map(|at| Some((at, kind_at(at)?)))
    };
    while let Some((start, kind)) = opening(at) {
        let [open, close] = &pairs[kind];
        let mut inside = start + open.len();
        let (before, sign) = (&text[at..start], text[inside..].chars().next());
        let indent = before.trim_end_matches([' ', '\t']);
        let kept = match sign {
            Some('-') => before.trim_end(),
            _ if kind != 1 && delimiters.lstrip_blocks && (indent.is_empty() || indent.ends_with('\n')) => {
                indent
            }
            _ => before,
        };
        take(Segment::Text, at..at + kept.len())?;
        inside += usize::from(matches!(sign, Some('-' | '+')));
        let (segment, mut end) = if kind == 2 {
            let Some(length) = text[inside..].find(close) else {
                return mistake("a comment is never closed", start, inside);
            };
            (Segment::Comment, inside + length + close.len())
        } else {
            let (tokens, end) = tokens(text, inside, Some(close))?;
            (if kind == 1 { Segment::Output(tokens) } else { Segment::Statement(tokens) }, end)
        };
        let is_raw = matches!(&segment, Segment::Statement(tokens) if tokens.len() == 1 && text[tokens[0].1.clone()] == *"raw");
        if is_raw {
            let Some((content_end, tag_end)) = end_of_raw(text, end, &pairs[0]) else {
                return mistake("`raw` has no `endraw`", start, end);
            };
            take(Segment::Comment, start..end)?;
            take(Segment::Text, end..content_end)?;
            take(Segment::Comment, content_end..tag_end)?;
            end = tag_end;
        } else {
            take(segment, start..end)?;
        }
        let after = &text[end..];
        let rest = match text[..end - close.len()].chars().next_back() {
            Some('-') => after.trim_start(),
            Some('+') => after,
            _ if kind != 1 && delimiters.trim_blocks => {
                after.strip_prefix("\r\n").or_else(|| after.strip_prefix('\n')).unwrap_or(after)
            }
            _ => after,
        };
        at = text.len() - rest.len();
    }
    take(Segment::Text, at..text.len())
}

fn end_of_raw(text: &str, from: usize, [open, close]: &[String; 2]) -> Option<(usize, usize)> {
    text[from..].match_indices(open.as_str()).find_map(|(at, _)| {
        let rest = text[from + at + open.len()..]
            .trim_start_matches(['-', '+'])
            .trim_start()
            .strip_prefix("endraw")?;
        Some((
            from + at,
            text.len() - rest.trim_start().trim_start_matches(['-', '+']).strip_prefix(close.as_str())?.len(),
        ))
    })
}

/// The tokens up to `close`, which counts only outside brackets, and where that ends.
pub fn tokens(text: &str, from: usize, close: Option<&str>) -> Result<(Vec<Token>, usize), Error> {
    let (mut tokens, mut open, mut at) = (Vec::<Token>::new(), Vec::new(), from);
    loop {
        let rest = text[at..].trim_start();
        at = text.len() - rest.len();
        let signs: &[char] = if close == Some("}}") { &['-'] } else { &['-', '+'] };
        if let Some(after) = close
            .filter(|_| open.is_empty())
            .and_then(|close| rest.strip_prefix(signs).unwrap_or(rest).strip_prefix(close))
        {
            return Ok((tokens, text.len() - after.len()));
        }
        let (class, length) = match (rest.chars().next(), close) {
            (None, None) => return Ok((tokens, at)),
            (None, Some(close)) => {
                return mistake(format!("the tag has no closing `{close}`"), from.saturating_sub(2), from);
            }
            (Some('0'..='9'), _) => (Class::Number, number(rest, text[..at].ends_with('.'))),
            (Some(first), _) if first.is_alphabetic() || first == '_' => {
                (Class::Name, run(rest, |next| next.is_alphanumeric() || next == '_'))
            }
            (Some(quote @ ('"' | '\'')), _) => {
                let mut escaped = false;
                let closes = |next: char| {
                    let was_escaped = std::mem::replace(&mut escaped, false);
                    escaped = !was_escaped && next == '\\';
                    !was_escaped && next == quote
                };
                let Some(length) = rest[1..].find(closes) else {
                    return mistake("a string is never closed", at, at + 1);
                };
                (Class::Text, length + 2)
            }
            _ if ["//", "**", "==", "!=", "<=", ">="].iter().any(|operator| rest.starts_with(operator)) => {
                (Class::Operator, 2)
            }
            (Some(first), _) => {
                match ("([{".find(first), ")]}".find(first)) {
                    (Some(kind), _) => open.push(kind),
                    (_, Some(kind)) if open.pop() == Some(kind) => {}
                    _ if "+-*/%~<>=.:|,;".contains(first) => {}
                    _ => return mistake(format!("unexpected `{first}`"), at, at + first.len_utf8()),
                }
                (Class::Operator, 1)
            }
        };
        tokens.push((class, at..at + length));
        at += length;
    }
}

fn run(text: &str, belongs: fn(char) -> bool) -> usize {
    text.find(|next| !belongs(next)).unwrap_or(text.len())
}

/// After a dot it is an index, so `list.0.1` has no fraction.
fn number(text: &str, is_index: bool) -> usize {
    let digits = |text: &str| {
        if text.starts_with(|first: char| first.is_ascii_digit()) {
            run(text, |next| next.is_ascii_digit() || next == '_')
        } else {
            0
        }
    };
    if matches!(text.as_bytes(), [b'0', b'x' | b'X' | b'o' | b'O' | b'b' | b'B', next, ..] if next.is_ascii_hexdigit())
    {
        return 2 + run(&text[2..], |next| next.is_ascii_hexdigit() || next == '_');
    }
    let mut length = digits(text);
    for marks in [&["."][..], &["e+", "e-", "E+", "E-", "e", "E"]].into_iter().filter(|_| !is_index) {
        let part = marks.iter().find_map(|mark| {
            Some(mark.len() + Some(digits(text[length..].strip_prefix(mark)?)).filter(|digits| *digits > 0)?)
        });
        length += part.unwrap_or(0);
    }
    length
}

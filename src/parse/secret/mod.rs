//! Masks what looks like a secret, one character for one, so that a text keeps its lines, its columns and its faults.

mod name;
mod named;
mod parsed;
mod shapes;

use std::borrow::Cow;
use std::ops::Range;

use super::text::{MASK, is_unsafe_to_show, stray_byte};
use super::value::{Node, Value};
use super::words::is_one_of;
use named::{Kind, Search};

/// The guard and the rules need these, and nobody's secret is one of them.
const PLAIN_WORDS: [&str; 10] =
    ["true", "false", "yes", "no", "on", "off", "null", "none", "enabled", "disabled"];

/// Where the secrets in one text are. Each method takes that same text.
#[derive(Clone, Default)]
pub struct Secrets {
    /// In order, and apart.
    ranges: Vec<Range<usize>>,
    /// The starts of those that are numbers, where only a string can take their place.
    json_numbers: Vec<usize>,
    /// In a text that was parsed, no backslash is a fault to be kept.
    is_parsed: bool,
}

impl Secrets {
    /// In a file, or in what a program printed. Every value of `secrets.fact` is one, so the file's stem counts.
    pub fn in_data(text: &str, stem: &str) -> Self {
        let mut search = Search::new(text, Kind::Data).values_of_keys();
        search.add_values_known_by_their_line();
        if name::is_secret(stem) {
            search.add_every_value();
        }
        // No key can be found in UTF-16 or in a binary. The first four characters show which it is.
        if text.contains('\0') {
            search.found.push(text.char_indices().nth(4).map_or(text.len(), |(at, _)| at)..text.len());
        }
        Self::from(search).with_shapes(text)
    }

    fn with_shapes(mut self, text: &str) -> Self {
        self.ranges.extend(shapes::find(text));
        self.ranges.retain(|range| !is_plain(&text[range.clone()]));
        self.json_numbers.sort_unstable();
        Self { ranges: joined(self.ranges), ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    pub fn values<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        self.ranges.iter().map(|range| &text[range.clone()])
    }

    /// Leaves the punctuation at this place as it is, since it is what a parser stopped at.
    pub fn keep_fault_at(&mut self, text: &str, at: usize) {
        let is_punctuation = text.as_bytes().get(at).is_some_and(u8::is_ascii_punctuation);
        if let Some(index) = self.ranges.iter().position(|range| is_punctuation && range.contains(&at)) {
            let Range { start, end } = self.ranges[index];
            self.ranges.splice(index..=index, [start..at, at + 1..end]);
            self.json_numbers.retain(|number| *number != start);
        }
    }

    pub fn masked<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.is_empty() { text.into() } else { self.masked_part(text, 0..text.len()).into() }
    }

    pub fn masked_part(&self, text: &str, part: Range<usize>) -> String {
        let (mut masked, mut done) = (String::new(), part.start);
        let first = self.ranges.partition_point(|range| range.end <= part.start);
        for range in self.ranges[first..].iter().take_while(|range| range.start < part.end) {
            let inside = range.start.max(part.start)..range.end.min(part.end);
            masked += &text[done..inside.start];
            done = inside.end;
            if inside == *range && self.json_numbers.binary_search(&range.start).is_ok() {
                masked += &format!("\"{}\"", MASK.to_string().repeat(range.len() - 2));
            } else {
                push_masked(&mut masked, &text[inside], self.is_parsed);
            }
        }
        masked + &text[done..part.end]
    }
}

impl From<Search<'_>> for Secrets {
    fn from(search: Search) -> Self {
        Self { ranges: search.found, json_numbers: search.json_numbers, is_parsed: false }
    }
}

/// For what a program printed, or a file whose name says nothing.
pub fn masked_data(text: &str) -> Cow<'_, str> {
    Secrets::in_data(text, "").masked(text)
}

/// For a reason or a message. It masks URLs' passwords, private keys and the likes of `password=x`.
pub fn masked_prose(text: &str) -> Cow<'_, str> {
    Secrets::from(Search::new(text, Kind::Prose).values_of_keys()).with_shapes(text).masked(text)
}

/// Masks the values under the keys that look secret in a mapping or a list, and any other text as prose.
pub fn mask_within(node: &mut Node) {
    match &mut node.value {
        Value::Text(text) => *text = masked_prose(text).into(),
        Value::List(items) => items.iter_mut().for_each(mask_within),
        Value::Map(entries) => {
            for entry in entries {
                if name::is_secret(&entry.key) {
                    mask_all(&mut entry.node)
                } else {
                    mask_within(&mut entry.node)
                }
            }
        }
        _ => {}
    }
}

/// Whether some of the value is not known, because it was masked.
pub fn is_masked(node: &Node) -> bool {
    node.any(&|part| part.as_str().is_some_and(|text| text.contains(MASK)))
}

/// Whether the text has any word for a secret, even where there is no value to mask.
pub fn is_mentioned_in(text: &str) -> bool {
    let mut names = text.split(|character: char| !character.is_alphanumeric() && !"_-".contains(character));
    names.any(|name| name::is_secret(name) || super::words::has_one_of(name, &["vault"]))
        || !shapes::find(text).is_empty()
}

fn mask_all(node: &mut Node) {
    let spelt = node.is_scalar().then(|| node.to_string());
    match (&mut node.value, spelt) {
        (Value::List(items), _) => items.iter_mut().for_each(mask_all),
        (Value::Map(entries), _) => entries.iter_mut().for_each(|entry| mask_all(&mut entry.node)),
        (value, Some(text)) if !is_plain(&text) => *value = Value::Text(text.chars().map(|_| MASK).collect()),
        _ => {}
    }
}

/// A switch, a small number, or a template that only names a variable.
fn is_plain(value: &str) -> bool {
    let value = value.trim_matches(['"', '\'']);
    let is_a_template = value.starts_with("{{") && value.ends_with("}}") && !value.contains(['"', '\'']);
    let is_small = value.len() <= 2 && value.bytes().all(|byte| byte.is_ascii_digit());
    is_small || is_a_template || is_one_of(value, &PLAIN_WORDS) || ["[]", "{}", "~"].contains(&value)
}

fn joined(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, earlier| {
        let overlaps = next.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(next.end);
        }
        overlaps
    });
    ranges
}

/// It keeps the characters that decide whether JSON, INI or YAML can be read, and where a value ends.
fn push_masked(masked: &mut String, secret: &str, is_parsed: bool) {
    let mut rest = secret;
    while let Some(first) = rest.chars().next() {
        let (length, is_kept) = match first {
            '\\' if is_an_escape(rest) => (2, false),
            '\\' => (1, !is_parsed || rest.len() == 1),
            '%' => (length_of_reference(rest).unwrap_or(1), true),
            '#' | ';' => (1, masked.is_empty() || masked.ends_with(char::is_whitespace)),
            '"' | '\'' | '“' | '”' | '‘' | '’' | char::REPLACEMENT_CHARACTER => {
                (first.len_utf8(), true)
            }
            _ => (
                first.len_utf8(),
                first.is_whitespace() || is_unsafe_to_show(first) || stray_byte(first).is_some(),
            ),
        };
        let (part, after) = rest.split_at(length);
        masked.extend(part.chars().map(|character| if is_kept { character } else { MASK }));
        rest = after;
    }
}

/// Whether the backslash that the text starts with is one that JSON accepts.
fn is_an_escape(text: &str) -> bool {
    match text.as_bytes() {
        [_, b'u', digits @ ..] => {
            digits.get(..4).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
        }
        [_, letter, ..] => br#""\/bfnrt"#.contains(letter),
        _ => false,
    }
}

/// Of INI's `%(option)s`.
fn length_of_reference(text: &str) -> Option<usize> {
    let rest = text
        .strip_prefix("%(")?
        .trim_start_matches(|next: char| next.is_alphanumeric() || "_-.".contains(next));
    Some(text.len() - rest.strip_prefix(")s")?.len())
}

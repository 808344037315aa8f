//! Finds the values of keys that look secret. It needs no parser, so it works on broken files and on messages.

use std::ops::Range;

use super::name;
use crate::parse::text::BOM;
use crate::parse::value::Span;

const QUOTES: [char; 6] = ['"', '\'', '“', '”', '‘', '’'];
const BLANKS: [char; 2] = [' ', '\t'];
const END_OF_COLOUR: &str = "\x1b[0m";
const LONGEST_KEY: usize = 160;

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Kind {
    Data,
    /// What a person wrote, in which `password: hunter2` gives one away, and `password: ask the owner` does not.
    Prose,
}

pub struct Search<'a> {
    text: &'a str,
    kind: Kind,
    pub found: Vec<Range<usize>>,
    pub json_numbers: Vec<usize>,
}

/// How a key is written, which decides where its value ends.
#[derive(Clone, Copy, Eq, PartialEq)]
enum Key {
    Json,
    /// In other quotes, or in JSON that is itself inside a string.
    Quoted,
    /// As in INI and YAML. A line that is indented further continues the value.
    StartsLine {
        indent: usize,
    },
    /// After a space, in a message or a command line.
    InLine,
    /// Right after a quote or a semicolon, as in `'TOKEN=a b'`, so that a space does not end its value.
    StartsItem,
}

impl<'a> Search<'a> {
    pub fn new(text: &'a str, kind: Kind) -> Self {
        Self { text, kind, found: Vec::new(), json_numbers: Vec::new() }
    }

    pub fn values_of_keys(mut self) -> Self {
        let bytes = self.text.as_bytes();
        // Where the string in double quotes ends that the search is in. No value inside it reaches further.
        let mut string_end: Option<usize> = None;
        let mut next = 0;
        while let Some(offset) = memchr::memchr3(b':', b'=', b'"', &bytes[next..]) {
            let here = next + offset;
            let closes_string = string_end == Some(here);
            string_end = string_end.filter(|end| here < *end);
            next = here + 1;
            let key_end = match bytes[here] {
                // The colon after a key may have been forgotten.
                b'"' if closes_string && self.text[next..].trim_start_matches(BLANKS).starts_with('"') => {
                    next
                }
                b'"' => {
                    if !closes_string && string_end.is_none() {
                        string_end = Some(self.closing_quote(next, bytes.len(), '"', 0, |_| true));
                    }
                    continue;
                }
                _ => here,
            };
            let Some(key) = self.secret_key_before(key_end) else { continue };
            // Where a quote is missing, the search has taken the space between two strings for a string.
            string_end = string_end.filter(|end| key != Key::Json && !self.opens_a_value(next, *end));
            next = self.add_value(key, next, string_end.unwrap_or(bytes.len()));
        }
        self
    }

    /// Those under a line such as `[credentials]`, and those of lines such as `requirepass hunter2`.
    pub fn add_values_known_by_their_line(&mut self) {
        let mut is_in_secret_section = false;
        for line in self.text.lines() {
            if let Some(section) = header_in(line) {
                is_in_secret_section = name::is_secret(section);
            } else if is_in_secret_section {
                self.add_value_in_line(line, true);
            } else if let Some((key, value)) = line.trim().split_once(BLANKS)
                && key.len() < LONGEST_KEY
                && key.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter))
                && !line.contains([':', '='])
                && name::is_secret(key)
            {
                self.add_part(value);
            }
        }
    }

    pub fn add_every_value(&mut self) {
        let start = self.text.trim_start_matches(BOM).trim();
        let is_ini = self.text.lines().any(|line| header_in(line).is_some());
        if !is_ini && (start.starts_with(['{', '[', '"']) || start.parse::<f64>().is_ok()) {
            let mut next = Span::of(start, self.text).range().start;
            while next < self.text.len() {
                next = self.add_members(next, self.text.len(), Key::Json);
            }
        } else {
            let lines = self.text.lines().filter(|line| header_in(line).is_none() && *line != "---");
            lines.for_each(|line| self.add_value_in_line(line, is_ini));
        }
    }

    fn secret_key_before(&self, end: usize) -> Option<Key> {
        let from = self.text.floor_char_boundary(end.saturating_sub(LONGEST_KEY));
        let written = self.text[from..end].trim_end_matches(BLANKS).trim_end_matches(END_OF_COLOUR);
        let in_quotes = written.strip_suffix(QUOTES);
        let up_to_name = in_quotes.map_or(written, |inside| inside.trim_end_matches('\\'));
        let before =
            up_to_name.trim_end_matches(|last: char| last.is_alphanumeric() || "_-. ()".contains(last));
        let name = &up_to_name[before.len()..];
        let after_escape = name.strip_prefix('n').filter(|_| before.ends_with('\\'));
        if !name::is_secret(after_escape.unwrap_or(name)) && !is_value_of_a_secret_name(up_to_name) {
            return None;
        }
        let margin = before.rsplit(['\n', '\r', BOM]).next().unwrap_or(before);
        let starts_line = (from == 0 || margin.len() < before.len()) && margin.trim().is_empty();
        Some(match in_quotes {
            Some(inside) if inside == up_to_name && written.ends_with('"') => Key::Json,
            Some(_) => Key::Quoted,
            None if starts_line && self.kind == Kind::Data => Key::StartsLine {
                indent: margin.len() + name.len() - name.trim_start_matches([' ', '-']).len(),
            },
            None if !name.contains(' ')
                && (before.ends_with(';') || self.kind == Kind::Data && before.ends_with(QUOTES)) =>
            {
                Key::StartsItem
            }
            None => Key::InLine,
        })
    }

    /// Whether the quote at `end` is all that follows a key, and has a value right behind it.
    fn opens_a_value(&self, after_key: usize, end: usize) -> bool {
        self.text[after_key..end].trim_start().is_empty()
            && self.text[end..].strip_prefix('"').is_some_and(|rest| !is_after_a_value(rest))
    }

    /// Returns where the search goes on, as the functions that it calls do.
    fn add_value(&mut self, key: Key, after_key: usize, limit: usize) -> usize {
        let is_member = matches!(key, Key::Json | Key::Quoted);
        let rest = &self.text[after_key..limit];
        let rest = rest.strip_prefix("> ").or(rest.strip_prefix('>').filter(|_| is_member)).unwrap_or(rest);
        let (is_compared, rest) = rest.strip_prefix("= ").map_or((false, rest), |rest| (true, rest));
        let value = if is_member { rest.trim_start() } else { rest.trim_start_matches(BLANKS) };
        let start = limit - value.len();
        let is_assignment = start == after_key && self.text[..start].ends_with('=');
        match key {
            _ if is_compared && !value.starts_with(QUOTES) => start,
            Key::StartsLine { indent } if !is_compared => self.add_rest_of_line_and_block(start, indent),
            Key::InLine if self.kind == Kind::Prose && !is_assignment => {
                let (word, next) = self.bare(start, limit, true);
                let letters = self.text[word.clone()].trim_end_matches(['.', ',', ')', '"']);
                if !letters.chars().skip(1).all(char::is_lowercase) {
                    self.add(word, key);
                }
                next
            }
            _ if is_member && value.starts_with(['{', '[']) && !value.starts_with("{{") => {
                self.add_members(start, limit, key)
            }
            _ => {
                let ends_at_a_space = key == Key::InLine && is_assignment;
                let (value, next) = self
                    .quoted(start, limit, key)
                    .unwrap_or_else(|| self.bare(start, limit, ends_at_a_space));
                self.add(value, key);
                next
            }
        }
    }

    fn add_rest_of_line_and_block(&mut self, start: usize, indent: usize) -> usize {
        let mut lines = self.text[start..].split_inclusive('\n');
        let first = lines.next().unwrap_or_default();
        let value = without_block_marker(first.trim_end());
        if value == "[" || value == "{" {
            return self.add_members(start, self.text.len(), Key::Quoted);
        }
        self.add_part(value);

        let holds_keys = value.is_empty() && !first.contains(['|', '>']);
        let mut next = start + first.len();
        for line in lines {
            let content = line.trim_start();
            let depth = line.len() - content.len() + usize::from(holds_keys && content.starts_with("- "));
            if depth <= indent && !content.is_empty() {
                break;
            }
            if holds_keys {
                self.add_value_in_line(line, false);
            } else {
                self.add_part(line.trim());
            }
            next += line.len();
        }
        next
    }

    /// What follows the line's key or, if it has none, all of it.
    fn add_value_in_line(&mut self, line: &'a str, is_ini: bool) {
        let content = line.trim().trim_start_matches("- ");
        let is_of_a_key = |(at, separator): &(usize, &str)| {
            let rest = &content[at + 1..];
            let is_padding = rest.trim_start_matches('=').is_empty();
            is_ini
                || if *separator == ":" { rest.is_empty() || rest.starts_with(BLANKS) } else { !is_padding }
        };
        let separator = content.match_indices([':', '=']).next().filter(is_of_a_key);
        let value = separator.map_or(content, |(at, _)| content[at + 1..].trim_start());
        self.add_part(without_block_marker(value));
    }

    /// Every value up to the bracket that closes the one at `start`.
    fn add_members(&mut self, start: usize, limit: usize, key: Key) -> usize {
        let (mut next, mut depth) = (start, 0);
        while let Some(character) = self.text[next..limit].chars().next() {
            match character {
                '{' | '[' => depth += 1,
                '}' | ']' if depth <= 1 => return next + 1,
                '}' | ']' => depth -= 1,
                ',' | ':' => {}
                _ if character.is_whitespace() => {}
                _ => {
                    let (value, after) = self
                        .quoted(next, limit, Key::Quoted)
                        .unwrap_or_else(|| self.bare_member(next, limit));
                    if !self.text[after..limit].trim_start().starts_with(':') {
                        self.add(value, key);
                    }
                    next = after;
                    continue;
                }
            }
            next += character.len_utf8();
        }
        next
    }

    /// What is inside the quotes that open here, and where they end.
    fn quoted(&self, start: usize, limit: usize, key: Key) -> Option<(Range<usize>, usize)> {
        let from_quote = self.text[start..limit].trim_start_matches('\\');
        let quote = from_quote.chars().next().filter(|first| ['"', '\''].contains(first))?;
        let backslashes = limit - start - from_quote.len();
        let inside = start + backslashes + 1;
        // A template that forgets to escape a password leaves a quote or a line break in the middle of it.
        let may_follow = if key == Key::Json { is_after_a_member } else { is_after_a_value };
        let mut end = self.closing_quote(inside, limit, quote, backslashes, may_follow);
        let goes_on = |rest: &str| rest.starts_with('\n') && !rest.trim_start().starts_with(['"', '}', ']']);
        while key == Key::Json
            && goes_on(&self.text[end..self.text.floor_char_boundary(limit.min(end + LONGEST_KEY))])
        {
            end = self.closing_quote(end + 1, limit, quote, backslashes, may_follow);
        }
        let is_closed = self.text[end..limit].starts_with(quote);
        Some(if is_closed { (inside..end - backslashes, end + 1) } else { (inside..end, end) })
    }

    /// The end of the line if there is none. The opening quote had so many `backslashes` before it.
    fn closing_quote(
        &self,
        inside: usize,
        limit: usize,
        quote: char,
        backslashes: usize,
        may_follow: fn(&str) -> bool,
    ) -> usize {
        let text = &self.text[inside..limit];
        let closes = |at: usize| {
            let escapes = at - text[..at].trim_end_matches('\\').len();
            escapes % (2 * backslashes + 2) == backslashes && may_follow(&text[at + 1..])
        };
        let mut candidates = text.match_indices([quote, '\n']);
        inside + candidates.find(|(at, found)| *found == "\n" || closes(*at)).map_or(text.len(), |(at, _)| at)
    }

    fn bare(&self, start: usize, limit: usize, ends_at_a_space: bool) -> (Range<usize>, usize) {
        let text = &self.text[start..limit];
        let is_the_end = |(at, character): &(usize, char)| match character {
            ',' | ';' | '}' | ']' => {
                is_after_a_value(&text[at + 1..]) || text[at + 1..].starts_with(['"', '\\'])
            }
            '\\' => text[at + 1..].starts_with('n'),
            _ => *character == '\n' || ends_at_a_space && character.is_whitespace(),
        };
        let length = match text.strip_prefix("{{") {
            Some(_) => text
                .match_indices(['}', '\n'])
                .next()
                .map_or(text.len(), |(at, _)| text.ceil_char_boundary(at + 2)),
            None => text.char_indices().find(is_the_end).map_or(text.len(), |(at, _)| at),
        };
        (start..start + text[..length].trim_end().len(), start + length)
    }

    fn bare_member(&self, start: usize, limit: usize) -> (Range<usize>, usize) {
        let text = &self.text[start..limit];
        let end = start + text.find([',', ':', '}', ']', '\n']).unwrap_or(text.len());
        (start..start + self.text[start..end].trim_end().len(), end)
    }

    fn add(&mut self, range: Range<usize>, key: Key) {
        let value = &self.text[range.clone()];
        if key == Key::Json
            && !self.text[..range.start].ends_with(QUOTES)
            && value.parse::<serde_json::Number>().is_ok()
        {
            self.json_numbers.push(range.start);
        }
        self.found.push(range);
    }

    fn add_part(&mut self, part: &str) {
        if !part.is_empty() {
            self.found.push(Span::of(part, self.text).range());
        }
    }
}

/// `option=password value`, or the same in YAML or JSON.
fn is_value_of_a_secret_name(up_to_key: &str) -> bool {
    let Some(before) = up_to_key.strip_suffix("value") else { return false };
    let words = before.rsplit(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter));
    let mut words = words.filter(|word| !word.is_empty());
    words.next().is_some_and(name::is_secret) && words.next().is_some_and(name::names_the_value)
}

fn is_after_a_member(rest: &str) -> bool {
    rest.trim_start_matches(BLANKS).chars().next().is_none_or(|next| ",}]\r\n".contains(next))
}

fn is_after_a_value(rest: &str) -> bool {
    rest.chars().next().is_none_or(|next| next.is_whitespace() || ",:}])".contains(next))
}

/// The name in a line such as `[section]`.
fn header_in(line: &str) -> Option<&str> {
    let name = line.trim().trim_start_matches(BOM).strip_prefix('[')?.split_once(']')?.0;
    (name.starts_with(char::is_alphabetic) && !name.contains([',', '"'])).then_some(name)
}

/// Nothing for YAML's `|` or `>`, with any tag, since the value is on the lines below.
fn without_block_marker(value: &str) -> &str {
    let last = value.rsplit(' ').next().unwrap_or(value);
    let is_block =
        last.starts_with(['|', '>']) && last.len() <= 3 && (last == value || value.starts_with('!'));
    if is_block { "" } else { value }
}

//! Finds one member of a large JSON object. It checks all the rest as a parser would, but decodes none of it.
//!
//! It may turn down valid JSON that is unusual, so a caller then falls back on a parser.

use std::ops::Range;

const MOST_DEPTH: usize = 100;
/// A 1 in each byte.
const ONES: u64 = u64::MAX / 0xff;

/// The text of the last value under `key`. With `ESCAPED`, the object is the content of a JSON string, so each of its
/// quotes and backslashes has a backslash before it.
pub fn member<'a, const ESCAPED: bool>(object: &'a str, key: &str) -> Option<&'a str> {
    let skimmer = Skimmer::<ESCAPED>(object.as_bytes());
    let (mut found, mut has_an_escaped_key) = (None, false);
    let end = skimmer.object(0, 0, |name, value| {
        has_an_escaped_key |= name.contains(&b'\\');
        if name == key.as_bytes() {
            found = Some(value);
        }
    })?;
    object.get(found.filter(|_| skimmer.after_space(end) == object.len() && !has_an_escaped_key)?)
}

/// The content of the string, still escaped, in an object that has only this key.
pub fn sole_string<'a>(object: &'a str, key: &str) -> Option<&'a str> {
    let member = object.trim_ascii().strip_prefix('{')?.strip_suffix('}')?.trim_ascii();
    let value = member.strip_prefix('"')?.strip_prefix(key)?.strip_prefix("\":")?;
    value.trim_ascii_start().strip_prefix('"')?.strip_suffix('"')
}

/// Each method takes the offset at which something starts, and returns the one at which it ends.
#[derive(Clone, Copy)]
struct Skimmer<'a, const ESCAPED: bool>(&'a [u8]);

impl<const ESCAPED: bool> Skimmer<'_, ESCAPED> {
    const QUOTE: &'static [u8] = if ESCAPED { b"\\\"" } else { b"\"" };
    const BACKSLASH: &'static [u8] = if ESCAPED { b"\\\\" } else { b"\\" };

    #[inline(always)]
    fn after(self, at: usize, text: &[u8]) -> Option<usize> {
        (self.0.get(at..at + text.len())? == text).then_some(at + text.len())
    }

    /// The first byte from there on that `mark` sets a bit in, given eight at a time. Past the end, they are zero.
    #[inline(always)]
    fn first(self, mut at: usize, mark: impl Fn(u64) -> u64) -> usize {
        loop {
            let rest = self.0.get(at..).unwrap_or_default();
            let last_few = || rest.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte));
            let marks = mark(rest.first_chunk().map_or_else(last_few, |bytes| u64::from_le_bytes(*bytes)));
            if marks != 0 {
                return at + marks.trailing_zeros() as usize / 8;
            }
            at += 8;
        }
    }

    /// At most one line break, and then spaces, as JSON's writers leave them.
    #[inline(always)]
    fn after_space(self, at: usize) -> usize {
        match self.0.get(at) {
            Some(b'\n') if ESCAPED => at,
            Some(b' ' | b'\n') => self.first(at + 1, |bytes| bytes ^ (ONES * 0x20)),
            _ => at,
        }
    }

    fn object(self, at: usize, depth: usize, mut take: impl FnMut(&[u8], Range<usize>)) -> Option<usize> {
        let mut at = self.after_space(self.after(at, b"{")?);
        if let Some(end) = self.after(at, b"}") {
            return Some(end);
        }
        loop {
            let after_key = self.string(at)?;
            let start = self.after_space(self.after(after_key, b":")?);
            let end = self.value(start, depth)?;
            take(&self.0[at + Self::QUOTE.len()..after_key - Self::QUOTE.len()], start..end);
            match self.after(end, b",") {
                Some(next) => at = self.after_space(next),
                None => return self.after(self.after_space(end), b"}"),
            }
        }
    }

    fn list(self, at: usize, depth: usize) -> Option<usize> {
        let mut at = self.after_space(at + 1);
        if let Some(end) = self.after(at, b"]") {
            return Some(end);
        }
        loop {
            let end = self.value(at, depth)?;
            match self.after(end, b",") {
                Some(next) => at = self.after_space(next),
                None => return self.after(self.after_space(end), b"]"),
            }
        }
    }

    #[inline(always)]
    fn value(self, at: usize, depth: usize) -> Option<usize> {
        match *self.0.get(at)? {
            b'"' | b'\\' => self.string(at),
            b'{' if depth < MOST_DEPTH => self.object(at, depth + 1, ignore),
            b'[' if depth < MOST_DEPTH => self.list(at, depth + 1),
            b't' => self.after(at, b"true"),
            b'f' => self.after(at, b"false"),
            b'n' => self.after(at, b"null"),
            _ => self.number(at),
        }
    }

    #[inline(always)]
    fn string(self, at: usize) -> Option<usize> {
        let mut at = self.after(at, Self::QUOTE)?;
        loop {
            at = self
                .first(at, |bytes| equal_to(bytes, b'"') | equal_to(bytes, b'\\') | less_than(bytes, b' '));
            match self.after(at, Self::QUOTE) {
                Some(end) => return Some(end),
                None => at = self.escape(at)?,
            }
        }
    }

    fn escape(self, at: usize) -> Option<usize> {
        let at = self.after(at, Self::BACKSLASH)?;
        match *self.0.get(at)? {
            b'b' | b'f' | b'n' | b'r' | b't' | b'/' => Some(at + 1),
            b'u' => self.0.get(at + 1..at + 5)?.iter().all(u8::is_ascii_hexdigit).then_some(at + 5),
            _ => self.after(at, Self::QUOTE).or_else(|| self.after(at, Self::BACKSLASH)),
        }
    }

    fn number(self, at: usize) -> Option<usize> {
        let digits = |at: usize| {
            (at..).find(|end| !self.0.get(*end).is_some_and(u8::is_ascii_digit)).filter(|end| *end > at)
        };
        let at = self.after(at, b"-").unwrap_or(at);
        let whole = self.after(at, b"0").or_else(|| digits(at))?;
        self.after(whole, b".").map_or(Some(whole), digits)
    }
}

/// Marks the first such byte of the eight, and perhaps later ones that are not.
#[inline(always)]
fn less_than(bytes: u64, limit: u8) -> u64 {
    bytes.wrapping_sub(ONES * u64::from(limit)) & !bytes & (ONES * 0x80)
}

#[inline(always)]
fn equal_to(bytes: u64, wanted: u8) -> u64 {
    less_than(bytes ^ (ONES * u64::from(wanted)), 1)
}

fn ignore(_: &[u8], _: Range<usize>) {}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn generated(random: &mut fastrand::Rng, depth: usize) -> Value {
        const PIECES: [&str; 10] = ["k", "k", "k", "\"", "\\", "{", "}", ",\"k", "\": {", "é\n"];
        let mut text =
            || String::from_iter((0..random.usize(1..3)).map(|_| PIECES[random.usize(..PIECES.len())]));
        let (one, other, third) = (text(), text(), text());
        match if depth == 0 { 0 } else { random.usize(..4) } {
            0 => json!(one + &other),
            1 => json!([generated(random, depth - 1), -10.5, true, null, []]),
            _ => Value::from_iter([one, other, third].map(|key| (key, generated(random, depth - 1)))),
        }
    }

    fn parsed(text: &str) -> Option<Value> {
        serde_json::from_str(text).ok()
    }

    fn unescaped(text: &str) -> Option<Value> {
        parsed(parsed(&format!("\"{text}\""))?.as_str()?)
    }

    #[test]
    fn it_finds_what_a_parser_finds_and_nothing_in_what_a_parser_refuses() {
        let (mut random, mut found) = (fastrand::Rng::with_seed(26), 0);
        for value in Vec::from_iter(
            (0..6000).map(|_| json!({"a": generated(&mut random, 3), "k": generated(&mut random, 2)})),
        ) {
            let wrapped = json!({"p": value.to_string()}).to_string();
            let mut texts = [format!("{value:#}"), sole_string(&wrapped, "p").unwrap().into()];
            assert_eq!(member::<false>(&texts[0], "k").and_then(parsed).as_ref(), Some(&value["k"]));
            assert_eq!(member::<true>(&texts[1], "k").and_then(unescaped).as_ref(), Some(&value["k"]));
            for text in &mut texts {
                let at = text.floor_char_boundary(random.usize(..text.len()));
                let end = text.ceil_char_boundary(at + random.usize(..2));
                text.replace_range(
                    at..end,
                    ["", "", "0", "k", ",", "\"", "\\", "]", "}", "\n"][random.usize(..10)],
                );
            }
            if let Some(text) = member::<false>(&texts[0], "k") {
                assert_eq!(
                    Some(parsed(text).unwrap()),
                    parsed(&texts[0]).map(|all| all["k"].clone()),
                    "{}",
                    texts[0]
                );
                found += 1;
            }
            if let Some(text) = member::<true>(&texts[1], "k") {
                assert_eq!(
                    Some(unescaped(text).unwrap()),
                    unescaped(&texts[1]).map(|all| all["k"].clone()),
                    "{}",
                    texts[1]
                );
            }
        }
        assert!(found > 500);
        assert_eq!(member::<false>(r#"{"k": 1, "k": 2}"#, "k"), Some("2"));
    }
}

//! Finds one member of a large JSON object by its braces and quotes alone, which is far quicker than reading it all.

use memchr::{memchr_iter, memchr2_iter, memmem};

/// How the object's own quotes are written.
#[derive(Clone, Copy)]
pub enum Quotes {
    Plain,
    /// The object is the content of a JSON string, so each has a backslash before it.
    Escaped,
}

impl Quotes {
    fn mark(self) -> &'static str {
        match self {
            Self::Plain => "\"",
            Self::Escaped => "\\\"",
        }
    }

    /// The place of each quote that is a character in one of the object's strings.
    fn inside_strings(self, text: &[u8]) -> impl Iterator<Item = usize> {
        let (written, period): (&[u8], _) = match self {
            Self::Plain => (br#"\""#, 2),
            Self::Escaped => (br#"\\\""#, 4),
        };
        let backslashes_before =
            |at: usize| text[..at].iter().rev().take_while(|byte| **byte == b'\\').count();
        memmem::find_iter(text, written)
            .map(|start| start + written.len() - 1)
            .filter(move |at| backslashes_before(*at) % period == period - 1)
    }
}

/// The text of the object under `key`. None if there is none, or if `object` is cut short or runs on.
pub fn object_under<'a>(object: &'a str, key: &str, quotes: Quotes) -> Option<&'a str> {
    let bytes = object.as_bytes();
    let mut inside_strings = quotes.inside_strings(bytes).peekable();
    let (mut depth, mut counted_to, mut quote_count) = (0_usize, 0, 0);
    let (mut start, mut found) = (None, None);
    for at in memchr2_iter(b'{', b'}', bytes) {
        quote_count += memchr_iter(b'"', &bytes[counted_to..at]).count();
        counted_to = at;
        while inside_strings.next_if(|quote| *quote < at).is_some() {
            quote_count -= 1;
        }
        match (quote_count % 2, bytes[at], depth) {
            (1, ..) => {}
            (_, b'{', _) => {
                start =
                    start.or((depth == 1 && ends_in_key(&object[..at], key, quotes).is_some()).then_some(at));
                depth += 1;
            }
            (_, _, 0 | 1) => return found.filter(|_| object[at + 1..].trim().is_empty()),
            (_, _, _) => {
                depth -= 1;
                found = start.take_if(|_| depth == 1).map(|start| &object[start..=at]).or(found);
            }
        }
    }
    None
}

fn ends_in_key(text: &str, key: &str, quotes: Quotes) -> Option<()> {
    let before_colon = text.trim_end().strip_suffix(':')?.trim_end();
    let before_key =
        before_colon.strip_suffix(quotes.mark())?.strip_suffix(key)?.strip_suffix(quotes.mark())?;
    before_key.trim_end().ends_with([',', '{']).then_some(())
}

/// The content of the string, still escaped, in an object that has only this key.
pub fn sole_string<'a>(object: &'a str, key: &str) -> Option<&'a str> {
    let member = object.trim().strip_prefix('{')?.strip_suffix('}')?.trim();
    let value =
        member.strip_prefix('"')?.strip_prefix(key)?.strip_prefix('"')?.trim_start().strip_prefix(':')?;
    value.trim_start().strip_prefix('"')?.strip_suffix('"')
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn generated(random: &mut fastrand::Rng, depth: usize) -> Value {
        const PIECES: [&str; 10] = ["k", "k", "k", "\"", "\\", "{", "}", ",\"k", "\": {", "é"];
        let mut text =
            || String::from_iter((0..random.usize(1..3)).map(|_| PIECES[random.usize(..PIECES.len())]));
        let (one, other, third) = (text(), text(), text());
        match if depth == 0 { 0 } else { random.usize(..4) } {
            0 => json!(one + &other),
            1 => json!([generated(random, depth - 1), 1]),
            _ => Value::from_iter([one, other, third].map(|key| (key, generated(random, depth - 1)))),
        }
    }

    #[test]
    fn it_finds_what_a_parser_finds_and_nothing_in_an_object_that_is_cut_short() {
        let (mut random, mut found) = (fastrand::Rng::with_seed(26), 0);
        for value in (0..3000).map(|_| generated(&mut random, 3)).filter(Value::is_object) {
            let expected = value.get("k").filter(|member| member.is_object()).cloned();
            let (plain, wrapped) = (format!("{value:#}"), json!({"p": value.to_string()}).to_string());
            let parsed = |text: &str| serde_json::from_str::<Value>(text).unwrap();
            assert_eq!(object_under(&plain, "k", Quotes::Plain).map(parsed), expected, "{plain}");
            let escaped = object_under(sole_string(&wrapped, "p").unwrap(), "k", Quotes::Escaped);
            assert_eq!(
                escaped.map(|text| parsed(parsed(&format!("\"{text}\"")).as_str().unwrap())),
                expected,
                "{wrapped}"
            );
            assert_eq!(object_under(&plain[..plain.len() - 1], "k", Quotes::Plain), None, "{plain}");
            found += usize::from(expected.is_some());
        }
        assert!(found > 100);
    }
}

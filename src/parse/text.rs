//! Places in users' text, and showing that text safely.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::ops::Range;

use compact_str::CompactString;

use super::secret::Secrets;
use super::value::Span;

/// The byte order mark, which some editors put at the start of a file.
pub const BOM: char = '\u{feff}';

/// Finds lines and columns. It moves from the last place asked for, so a file's findings cost one pass.
pub struct Lines<'a> {
    text: &'a str,
    /// A byte offset, with its line and column.
    cursor: Cell<(usize, usize, usize)>,
    /// The stem of the file's name, if the text is a fact's.
    stem: &'a str,
    secrets: OnceCell<Cow<'a, Secrets>>,
}

/// The part of a line that a finding points at, with any secret masked.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub text: String,
    pub mark: Range<usize>,
    /// Whether the text starts where its line does.
    pub whole: bool,
}

impl<'a> Lines<'a> {
    const CONTEXT: usize = 160;

    pub fn new(text: &'a str) -> Self {
        Self::of_fact(text, "")
    }

    pub fn of_fact(text: &'a str, stem: &'a str) -> Self {
        Self { text, cursor: Cell::new((0, 1, 1)), stem, secrets: OnceCell::new() }
    }

    /// `start` is the offset at which that line starts.
    pub fn from_line(text: &'a str, line: usize, start: usize, secrets: &'a Secrets) -> Self {
        Self { text, cursor: Cell::new((start, line, 1)), stem: "", secrets: Cow::Borrowed(secrets).into() }
    }

    /// The line and column of a byte offset, both counted from 1.
    pub fn locate(&self, offset: usize) -> (usize, usize) {
        let offset = self.text.floor_char_boundary(offset);
        let (from, line, column) = self.cursor.get();
        let between = &self.text[from.min(offset)..from.max(offset)];
        let breaks = between.bytes().filter(|byte| *byte == b'\n').count();
        let column = match (breaks, offset >= from) {
            (0, true) => column + between.chars().count(),
            (0, false) => column - between.chars().count(),
            _ => self.text[..offset].rsplit('\n').next().map_or(0, |start| start.chars().count()) + 1,
        };
        let line = if offset >= from { line + breaks } else { line - breaks };
        self.cursor.set((offset, line, column));
        (line, column)
    }

    pub fn excerpt(&self, span: Span) -> Excerpt {
        let text = self.text;
        let start = text.floor_char_boundary(span.start as usize);
        let earliest = text.floor_char_boundary(start.saturating_sub(Self::CONTEXT));
        let latest = text.floor_char_boundary(start + Self::CONTEXT);
        let line_start = text[earliest..start].rfind('\n').map(|at| earliest + at + 1);
        let last = text[start..latest].find(['\r', '\n']).map_or(latest, |at| start + at);
        let end = text.floor_char_boundary(span.end as usize).clamp(start, last);
        let secrets = self.secrets.get_or_init(|| Cow::Owned(Secrets::in_data(text, self.stem)));
        let shown = |part| as_shown(&secrets.masked_part(text, part));
        let (before, marked) = (shown(line_start.unwrap_or(earliest)..start), shown(start..end));
        Excerpt {
            mark: before.len()..before.len() + marked.len(),
            text: before + &marked + &shown(end..last),
            whole: line_start.is_some() || earliest == 0,
        }
    }
}

fn as_shown(part: &str) -> String {
    let is_stray = |character| stray_byte(character).is_some();
    printable(&part.replace('\t', "    ").replace(is_stray, "\u{fffd}")).into_owned()
}

/// Python keeps a byte that is not UTF-8 as half a surrogate pair, which Rust cannot hold. The last
/// characters of Unicode, which are private, stand in for those.
const STRAY: u32 = 0x10_ff00;

pub fn with_stray_bytes(bytes: &[u8]) -> String {
    let stray = |byte: &u8| char::from_u32(STRAY + u32::from(*byte));
    bytes
        .utf8_chunks()
        .flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().filter_map(stray)))
        .collect()
}

/// The bytes that `with_stray_bytes` was given.
pub fn without_stray_characters(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match stray_byte(character) {
            Some(byte) => bytes.push(byte as u8),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

pub fn stray_byte(character: char) -> Option<u32> {
    u32::from(character).checked_sub(STRAY).filter(|byte| *byte >= 0x80)
}

/// Whether the character would steer a terminal, break a line, reorder text or hide in it.
pub fn is_unsafe_to_show(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(character, '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Spells out each character that is unsafe to show.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe_to_show) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if is_unsafe_to_show(character) {
            shown.extend(character.escape_default())
        } else {
            shown.push(character)
        }
    }
    Cow::Owned(shown)
}

/// Cuts text that would swamp a message.
pub fn brief(text: &str) -> Cow<'_, str> {
    match text.char_indices().nth(100) {
        Some((end, _)) => format!("{}...", &text[..end]).into(),
        None => text.into(),
    }
}

/// One word for a POSIX shell, so that a command in a message is safe to paste.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    let plain = |character: char| character.is_ascii_alphanumeric() || "_-./:@+,=".contains(character);
    if text.starts_with('-') {
        // The command would take it for an option.
        return shell_word(&format!("./{text}")).into_owned().into();
    }
    if !text.is_empty() && text.chars().all(plain) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''")).into()
}

/// A name without case or separators, so that `valid-until`, `validUntil` and INI's `validuntil` are one.
pub fn squeeze(name: &str) -> CompactString {
    if name.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return name.into();
    }
    let letters = name.chars().filter(|character| character.is_alphanumeric());
    letters.map(|character| character.to_ascii_lowercase()).collect()
}

/// `1 host`, `2 hosts`.
pub fn count<N: std::fmt::Display + PartialEq + From<u8>>(number: N, noun: &str) -> String {
    format!("{number} {noun}{}", if number == N::from(1) { "" } else { "s" })
}

/// The known name that `name` is most likely a slip for.
pub fn near_match<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let fold = |text: &str| text.to_lowercase().replace('-', "_");
    let allowed = if name.len() >= 8 { 2 } else { usize::from(name.len() >= 4) };
    known
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&fold(name), &fold(candidate)), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, candidate)| candidate)
}

/// The end of a message about an unknown name: the near match, or else every choice.
pub fn suggestion(name: &str, known: &[&str]) -> String {
    match near_match(name, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("expected one of {}", known.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_are_found_in_any_order() {
        let lines = Lines::new("añb\ncd\n\nx");
        let asked = [3, 6, 5, 9, 0, 4, 1].map(|offset| lines.locate(offset));
        assert_eq!(asked, [(1, 3), (2, 2), (2, 1), (4, 1), (1, 1), (1, 4), (1, 2)]);
    }

    #[test]
    fn a_pasted_path_stays_one_word() {
        assert_eq!(shell_word("a b'; rm x"), r"'a b'\''; rm x'");
        assert_eq!(shell_word("-rf"), "./-rf");
    }
}

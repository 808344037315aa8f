//! Showing users' text safely, and comparing the names in it.

use std::borrow::Cow;

use compact_str::CompactString;

/// The byte order mark, which some editors put at the start of a file.
pub const BOM: char = '\u{feff}';
/// Stands for a character of a secret. ASCII's asterisk means something in YAML, and is common in real values.
pub const MASK: char = '∗';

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
    fn a_pasted_path_stays_one_word() {
        assert_eq!(shell_word("a b'; rm x"), r"'a b'\''; rm x'");
        assert_eq!(shell_word("-rf"), "./-rf");
    }
}

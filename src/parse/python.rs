//! The parts of Python's string behaviour that show in facts and in `setup`'s error strings.

use std::fmt::Write;

pub fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\x1c'..='\x1f')
}

pub fn strip(text: &str) -> &str {
    text.trim_matches(is_space)
}

pub fn repr(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let mut out = String::from(quote);
    for character in text.chars() {
        let _ = match (character, u32::from(character)) {
            ('\\' | '\n' | '\r' | '\t', _) => write!(out, "{}", character.escape_default()),
            _ if character == quote => write!(out, "\\{quote}"),
            (_, code) if crate::parse::text::stray_byte(character).is_some() => {
                write!(out, "\\udc{:02x}", code & 0xff)
            }
            _ if is_printable(character) => write!(out, "{character}"),
            (_, code @ ..=0xff) => write!(out, "\\x{code:02x}"),
            (_, code @ ..=0xffff) => write!(out, "\\u{code:04x}"),
            (_, code) => write!(out, "\\U{code:08x}"),
        };
    }
    out.push(quote);
    out
}

fn is_printable(character: char) -> bool {
    // Rust draws the same line as Python, except for a combining mark at the start of a string.
    matches!(character, ' '..='~') || format!("a{character}").escape_debug().count() == 2
}

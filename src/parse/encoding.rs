//! Text as editors and spreadsheets save it. Not for facts, which Ansible reads only as UTF-8.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Follows a byte order mark, recognises UTF-16 without one, and takes what is not UTF-8 as Windows-1252.
pub fn decode(bytes: Vec<u8>) -> String {
    let (guess, bytes) = match bytes[..] {
        [1..=127, 0, ..] => (UTF_16LE, bytes),
        [0, 1..=127, ..] => (UTF_16BE, bytes),
        _ => match String::from_utf8(bytes) {
            Ok(text) if !text.starts_with('\u{feff}') => return text,
            Ok(text) => (UTF_8, text.into_bytes()),
            Err(error) => (WINDOWS_1252, error.into_bytes()),
        },
    };
    let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or((guess, 0));
    let (text, _) = encoding.decode_without_bom_handling(&bytes[mark..]);
    text.trim_start_matches('\u{feff}').to_owned()
}

//! Text as editors and spreadsheets save it. Not for facts, which Ansible reads only as UTF-8.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Follows a byte order mark, recognises UTF-16 without one, and takes what is not UTF-8 as Windows-1252.
pub fn decode(bytes: &[u8]) -> String {
    let guess = match bytes {
        [1..=255, 0, ..] => UTF_16LE,
        [0, 1..=255, ..] => UTF_16BE,
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    };
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((guess, 0));
    let (text, _) = encoding.decode_without_bom_handling(&bytes[mark..]);
    text.trim_start_matches('\u{feff}').to_owned()
}

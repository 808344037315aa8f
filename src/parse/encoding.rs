//! Text as editors and spreadsheets save it. Not for facts, which Ansible reads only as UTF-8.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

/// Reads UTF-8, UTF-16 with its byte order mark, and legacy encodings such as Windows-1252.
pub fn decode(bytes: &[u8]) -> String {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Allow).decode(bytes).0.into_owned()
}

//! SHA-256, in hexadecimal.

use sha2::{Digest, Sha256};

pub fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

pub fn hex(bytes: &[u8]) -> String {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let digits =
        bytes.iter().flat_map(|byte| [DIGITS[usize::from(byte >> 4)], DIGITS[usize::from(byte & 15)]]);
    String::from_utf8(digits.collect()).unwrap_or_default()
}

/// One hash for many files: that of the lines which `sha256sum` prints for them.
#[derive(Default)]
pub struct Listing(Sha256);

impl Listing {
    pub fn add(&mut self, sha256: &str, name: &str) {
        for part in [sha256, "  ", name, "\n"] {
            self.0.update(part);
        }
    }

    pub fn sha256(self) -> String {
        hex(&self.0.finalize())
    }
}

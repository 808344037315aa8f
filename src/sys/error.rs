//! The system's errors, in its own words.

use std::io;

/// `Permission denied`, without Rust's `(os error 13)`.
pub fn describe(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error ").next().unwrap_or(&text).to_owned()
}

pub fn describe_errno(errno: i32) -> String {
    describe(&io::Error::from_raw_os_error(errno))
}

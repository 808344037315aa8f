//! Files, processes and accounts. Nothing here knows what a fact is.

pub mod accounts;
pub mod ancestry;
pub mod atomic;
pub mod process;
pub mod read;

/// The system's words for an error, without Rust's `(os error N)`.
pub fn describe(error: &std::io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error ").next().unwrap_or(&text).to_owned()
}

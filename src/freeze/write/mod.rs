//! Edits `exception.fact`, the override and the journal.

mod exception_file;
pub mod journal;
pub mod overriding;
pub mod request;
pub mod writer;

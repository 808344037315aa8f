//! Edits `exception.fact`, the override and the journal.

mod ages;
pub mod directory;
mod exception_file;
pub mod freezing;
pub mod journal;
pub mod journal_entry;
pub mod outcome;
pub mod overriding;
mod revision;
mod side_effects;
mod stored_freeze;
pub mod terms;
pub mod thawing;
pub mod writer;

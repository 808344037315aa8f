//! A model of how Ansible goes through a play: its tasks in order, their variables, and their files.
//!
//! It knows nothing of facts. Whatever cannot be told without running is unknown, and never guessed.

mod defining;
mod evaluate;
mod lookups;
pub mod project;
pub mod scope;
pub mod step;
pub mod task;
pub mod walk;

pub use crate::parse::shell::UNKNOWN;

/// Starts a path that counts from the working directory, as `role_path` does, and is not searched for.
pub const ROOTED: char = '\u{2}';

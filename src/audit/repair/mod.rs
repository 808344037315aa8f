//! Turns the fixes that findings carry into changes to a repository's files.

pub mod file;
mod ini_to_json;
pub mod plan;

//! Who can read and who can change the facts.

pub mod drifted_file;
pub mod not_world_readable;
mod owned;
pub mod unmanaged_file;
pub mod unowned_file;
pub mod unreadable;
pub mod writable_by_others;
pub mod wrong_owner;

pub static RULES: &[&super::rule::Rule] = &[
    &unowned_file::RULE,
    &wrong_owner::RULE,
    &writable_by_others::RULE,
    &unreadable::RULE,
    &not_world_readable::RULE,
    &unmanaged_file::RULE,
    &drifted_file::RULE,
];

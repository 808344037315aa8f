//! Finds the freezes that facts, the inventory and the calendar declare.
//!
//! Each recogniser looks at one thing, and yields a record, a doubt or nothing. None sees what another has
//! found, so no key can hide the freeze in another key.

pub mod asking;
mod blackout;
mod buried;
pub mod doubt;
pub mod fields;
mod file;
pub mod flag;
mod flagless;
mod flags;
mod found;
pub mod inventory;
pub mod layout;
pub mod mark;
mod marks;
mod place;
mod policy_marks;
pub mod record;
mod reworded;
mod variables;
pub mod vocabulary;
pub mod words;

pub use file::{dropped_flag, in_fact, in_value};
pub use flagless::is_freeze_name;
pub use found::{Found, PossibleMark};
pub use policy_marks::is_marked_by_policy;

//! The recognisers. Each looks at one thing, and yields a record, a doubt or nothing.
//!
//! None sees what another has found, so no key can hide the freeze in another key.

mod buried;
mod file;
mod flagless;
mod flags;
mod found;
mod marks;
mod place;
mod reworded;

pub use file::{dropped_flag, holds_a_freeze, in_fact, in_value};
pub use flagless::is_freeze_name;
pub use found::Found;
pub use marks::is_marked_by_policy;

//! Where `freeze` keeps its records: one in `change_control`, and the rest in `other_freezes`.

use super::flag;
use crate::parse::value::{Node, is_within};

pub const NAME: &str = "exception.fact";
pub const STEM: &str = "exception";
pub const FIRST: &str = "change_control";
pub const OTHERS: &str = "other_freezes";
pub const FLAG: &str = "frozen";
pub const FIRST_FLAG: &str = "exception.change_control.frozen";
/// Marks a `change_control` that is true only for the sake of freezes that no command can move there.
pub const STAND_IN: &str = "stands_in";

/// Whether the key is in a record that the commands write and lift.
pub fn is_managed(key: &str) -> bool {
    key.strip_prefix("exception.").is_some_and(|inner| is_within(inner, FIRST) || is_within(inner, OTHERS))
}

/// Whether the key is the flag of such a record.
pub fn is_liftable(key: &str) -> bool {
    is_managed(key) && key.rsplit('.').next().is_some_and(|name| name.eq_ignore_ascii_case(FLAG))
}

pub fn has_stand_in(root: &Node) -> bool {
    root.get(FIRST).and_then(|first| first.get(STAND_IN)).and_then(flag::truth) == Some(true)
}

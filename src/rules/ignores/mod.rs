//! The policy's own exceptions, which go stale as freezes do.

pub mod expired_ignore;
pub mod unused_ignore;

pub static RULES: &[&super::rule::Rule] = &[&expired_ignore::RULE, &unused_ignore::RULE];

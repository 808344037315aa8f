//! Holds, and what a host's packages show of how it is patched.

pub mod changed_while_frozen;
pub mod stale_hold;
pub mod unpatched_host;

pub static RULES: &[&super::rule::Rule] =
    &[&stale_hold::RULE, &unpatched_host::RULE, &changed_while_frozen::RULE];

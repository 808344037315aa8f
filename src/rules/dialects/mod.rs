//! Facter's and Sysinspect's own silent traps.

pub mod comment_as_fact;
pub mod executable_backup;
pub mod overridden_fact;

pub static RULES: &[&super::rule::Rule] =
    &[&overridden_fact::RULE, &executable_backup::RULE, &comment_as_fact::RULE];

//! Facts that are programs.

pub mod missing_execute_bit;
pub mod not_runnable;
pub mod script_failed;
pub mod script_timeout;
pub mod slow_script;

pub static RULES: &[&super::rule::Rule] = &[
    &missing_execute_bit::RULE,
    &not_runnable::RULE,
    &script_failed::RULE,
    &script_timeout::RULE,
    &slow_script::RULE,
];

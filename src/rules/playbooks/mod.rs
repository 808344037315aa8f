//! How plays deploy, read and obey facts.

pub mod erases_facts;
pub mod fail_open_guard;
pub mod read_before_gather;
pub mod string_condition;
pub mod template_syntax;
pub mod type_mismatch;
pub mod unguarded_change;
pub mod unknown_fact;
pub mod unreachable_fact;
pub mod unused_guard;
pub mod wrong_fact_path;

pub static RULES: &[&super::rule::Rule] = &[
    &erases_facts::RULE,
    &wrong_fact_path::RULE,
    &fail_open_guard::RULE,
    &unused_guard::RULE,
    &unguarded_change::RULE,
    &read_before_gather::RULE,
    &unknown_fact::RULE,
    &string_condition::RULE,
    &type_mismatch::RULE,
    &unreachable_fact::RULE,
    &template_syntax::RULE,
];

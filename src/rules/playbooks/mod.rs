//! How plays and templates read facts.

pub mod fail_open_guard;
pub mod string_condition;
pub mod template_syntax;
pub mod unknown_fact;
pub mod unreachable_fact;

pub static RULES: &[&super::rule::Rule] = &[
    &fail_open_guard::RULE,
    &unknown_fact::RULE,
    &string_condition::RULE,
    &unreachable_fact::RULE,
    &template_syntax::RULE,
];

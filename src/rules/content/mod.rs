//! What a fact says, and what it is called.

pub mod duplicate_key;
pub mod empty_fact;
pub mod hyphenated_key;
pub mod ignored_file;
pub mod ini_surprise;
pub mod schema_violation;
pub mod shadowed_key;
pub mod string_boolean;
pub mod unparsable;
pub mod unsafe_name;

pub static RULES: &[&super::rule::Rule] = &[
    &hyphenated_key::RULE,
    &string_boolean::RULE,
    &unparsable::RULE,
    &duplicate_key::RULE,
    &ini_surprise::RULE,
    &empty_fact::RULE,
    &ignored_file::RULE,
    &unsafe_name::RULE,
    &shadowed_key::RULE,
    &schema_violation::RULE,
];

//! Every rule, by family.

use super::rule::Rule;
use super::{approvals, content, dialects, exemptions, ignores, ownership, patching, playbooks, scripts};
use crate::policy::rule_name::RuleName;

pub static FAMILIES: &[(&str, &[&Rule])] = &[
    ("Content", content::RULES),
    ("Scripts", scripts::RULES),
    ("Ownership", ownership::RULES),
    ("Exemptions", exemptions::RULES),
    ("Tickets and approvals", approvals::RULES),
    ("Patching", patching::RULES),
    ("Playbooks", playbooks::RULES),
    ("Other dialects", dialects::RULES),
    ("Ignores", ignores::RULES),
];

pub fn all() -> impl Iterator<Item = &'static Rule> {
    FAMILIES.iter().flat_map(|(_, rules)| rules.iter().copied())
}

pub fn find(name: RuleName) -> Option<&'static Rule> {
    all().find(|rule| rule.name == name)
}

#[test]
fn each_name_has_exactly_one_rule() {
    let mut names: Vec<RuleName> = all().map(|rule| rule.name).collect();
    names.sort();
    let names: Vec<&str> = names.into_iter().map(RuleName::as_str).collect();
    assert_eq!(names, <RuleName as strum::VariantNames>::VARIANTS);
    assert!(names.is_sorted());
}

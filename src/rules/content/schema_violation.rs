use crate::facts::snapshot::Fact;
use crate::parse::secret;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::SchemaViolation,
    severity: Severity::Error,
    needs: Needs::Values,
    what: "A fact does not fit the JSON Schema that the policy's `schemas` gives for its name.",
    why: "plays rely on the shape that the schema promises",
    example: r#"{"tier": "gould"}"#,
    remedy: "Correct the fact, or the schema.",
    checks: &[Check::Fact(validate)],
};

fn validate<'a>(subject: &mut Subject<'a>, fact: &'a Fact) {
    if fact.fault.is_some() || subject.policy.schemas.is_empty() {
        return;
    }
    for (name, value) in fact.top_level() {
        for violation in subject.policy.schemas.check(name, value) {
            let (mut node, mut span) = (value, value.span);
            for step in &violation.steps {
                let entry = node.entry(step);
                node = entry.map(|entry| &entry.node).or_else(|| node.dig(step)).unwrap_or(node);
                span = entry.filter(|_| !node.is_scalar()).map_or(node.span, |entry| entry.key_span);
            }
            if violation.is_of_the_value && secret::is_masked(node) {
                continue;
            }
            let key = [&[name.to_owned()], &violation.steps[..]].concat().join(".");
            let message = format!("`{key}` breaks its schema: {}", violation.message);
            subject
                .report(fact, message, format!("correct it, or the policy's schema for `{name}`"))
                .key(key)
                .at(span);
        }
    }
}

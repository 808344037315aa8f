use crate::facts::snapshot::Fact;
use crate::parse::value::{KeyPath, Node, Span};
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::ShadowedKey,
    severity: Severity::Note,
    needs: Needs::Values,
    what: "A key has the name of a method of Python's dictionaries, such as `keys`, `items` or \
        `values`.",
    why: "the dotted form gives the method, which is always true, and not the value",
    example: r#"{"keys": ["a", "b"]}"#,
    remedy: "Rename it, or read it as `['keys']`.",
    checks: &[Check::Fact(file_name), Check::Mapping(keys)],
};

pub fn is_method(key: &str) -> bool {
    matches!(
        key,
        "keys"
            | "items"
            | "values"
            | "get"
            | "copy"
            | "update"
            | "pop"
            | "popitem"
            | "clear"
            | "setdefault"
            | "fromkeys"
    )
}

fn file_name<'a>(subject: &mut Subject<'a>, fact: &'a Fact) {
    if fact.name.as_deref().is_some_and(is_method) {
        report(subject, fact, &fact.root(), Span::default());
    }
}

fn keys<'a>(subject: &mut Subject<'a>, fact: &'a Fact, path: &KeyPath, mapping: &'a Node) {
    for entry in mapping.entries().iter().filter(|entry| is_method(&entry.key)) {
        report(subject, fact, &KeyPath::Key(path, &entry.key), entry.key_span);
    }
}

fn report<'a>(subject: &mut Subject<'a>, fact: &'a Fact, path: &KeyPath, span: Span) {
    if subject.already_reported(path.shape()).is_none() {
        let key = path.last_key().unwrap_or_default();
        let help = format!("rename it, or always read it as `['{key}']`");
        subject
            .report(fact, format!("`{path}` has the name of a dictionary method"), help)
            .key(path)
            .at(span);
    }
}

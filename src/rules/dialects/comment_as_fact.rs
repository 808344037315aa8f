use crate::facts::snapshot::Fact;
use crate::parse::fact::Syntax;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::CommentAsFact,
    severity: Severity::Warning,
    needs: Needs::Files,
    what: "A line of Facter's `key=value` starts with `#` and holds a `=`.",
    why: "this format has no comments, so the line becomes a fact",
    example: "#frozen=true",
    remedy: "Remove the line, or write the file as YAML.",
    checks: &[Check::Fact(comments)],
};

fn comments<'a>(subject: &mut Subject<'a>, fact: &'a Fact) {
    let entries = fact
        .value
        .iter()
        .filter(|_| fact.name.is_none() && fact.syntax == Syntax::Ini)
        .flat_map(|value| value.entries());
    for entry in entries.filter(|entry| entry.key.trim_start().starts_with('#')) {
        let message = format!("a comment becomes the fact `{}`", entry.key);
        subject
            .report(fact, message, "remove the line, or write the file as YAML")
            .key(&entry.key)
            .at(entry.key_span);
    }
}

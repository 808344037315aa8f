use crate::freeze::scan::DoubtKind;
use crate::parse::conventional;
use crate::parse::fact::Syntax;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::fix::Fix;
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::UnclearFlag,
    severity: Severity::Error,
    needs: Needs::Values,
    what: "A flag is misspelt or is neither true nor false, or something named like a freeze has a \
        freeze's fields and no flag.",
    why: "someone meant to freeze this host, and a guard would read it as not frozen",
    example: r#"{"forzen": true}"#,
    remedy: "Write `\"frozen\": true` or `false`. List the key under `not_flags` if it is plain data.",
    checks: &[Check::Host(unclear)],
};

fn unclear(subject: &mut Subject) {
    for doubt in &subject.judgement.doubts {
        let fact = &subject.snapshot.facts[doubt.fact];
        let mend = match &doubt.kind {
            DoubtKind::Misspelt(flag) => format!("spell it `{flag}`"),
            DoubtKind::Unclear(_) if fact.syntax == Syntax::Ini => {
                "write just `true` or `false`, with no quotes or comment".into()
            }
            DoubtKind::Unclear(_) => "write `true` or `false`".into(),
            DoubtKind::NoFlag => "add `\"frozen\": true` or `false`".into(),
            DoubtKind::Buried(flag) if fact.syntax == Syntax::Ini => {
                format!("write `{flag}=true` on a line of its own, with no indent")
            }
            DoubtKind::Buried(_) => "write it as a key, not inside a string".into(),
            DoubtKind::Repeated | DoubtKind::Overridden(_) | DoubtKind::Hollow => continue,
        };
        let help =
            format!("{mend}; if it is plain data, list `{}` under `not_flags` in factsd.yml", doubt.key);
        let keeps_quotes_or_comment = matches!(doubt.kind, DoubtKind::Unclear(_))
            && fact.syntax == Syntax::Ini
            && conventional::surprise(doubt.span.slice(fact.file.text())).is_some();
        let fix = keeps_quotes_or_comment.then_some(Fix::RewriteAsJson);
        subject.report(fact, doubt.message(), help).key(&doubt.key).at(doubt.span).fix(fix);
    }
}

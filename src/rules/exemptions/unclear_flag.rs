use crate::freeze::recognise::doubt::DoubtKind;
use crate::freeze::recognise::record::Source;
use crate::parse::conventional;
use crate::parse::fact::Syntax;
use crate::policy::field::Field;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::fix::Fix;
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::UnclearFlag,
    severity: Severity::Error,
    needs: Needs::Values,
    what: "A flag is misspelt or is neither true nor false, something named like a freeze has a \
        freeze's fields and no flag, or a freeze's `starts`, `only` or window cannot be read.",
    why: "someone meant to freeze this host, and a guard would read it as not frozen",
    example: r#"{"forzen": true}"#,
    remedy: "Write `\"frozen\": true` or `false`. List the key under `not_flags` if it is plain data.",
    checks: &[Check::Host(unclear)],
};

fn unclear(subject: &mut Subject) {
    for doubt in &subject.judgement.doubts {
        let ini_file = match doubt.source {
            Source::Host(index) => {
                Some(&subject.snapshot.facts[index]).filter(|fact| fact.syntax == Syntax::Ini)
            }
            Source::Inventory | Source::Calendar => None,
        };
        let mend = match &doubt.kind {
            DoubtKind::Misspelt(flag) => format!("spell it `{flag}`"),
            DoubtKind::Unclear(_) if ini_file.is_some() => {
                "write just `true` or `false`, with no quotes or comment".into()
            }
            DoubtKind::Unclear(_) => "write `true` or `false`".into(),
            DoubtKind::NoFlag => "add `\"frozen\": true` or `false`".into(),
            DoubtKind::Lock => "if it is a freeze, list it under `marks` in factsd.yml".into(),
            DoubtKind::Unrendered => "deploy it with `template`, not `copy`".into(),
            DoubtKind::NotARecord => "write it as `{ticket: ..., reason: ..., expires: ...}`".into(),
            DoubtKind::Unreadable { field: Field::Only, .. } => "write it like `[packages, reboot]`".into(),
            DoubtKind::Unreadable { field: Field::Starts, .. } => {
                "write it as YYYY-MM-DD, before the expiry".into()
            }
            DoubtKind::Unreadable { .. } => "write it like `Mon-Fri 07:00-19:00 America/New_York`".into(),
            DoubtKind::Buried(flag) if ini_file.is_some() => {
                format!("write `{flag}=true` on a line of its own, with no indent")
            }
            DoubtKind::Buried(_) => "write it as a key, not inside a string".into(),
            DoubtKind::UnreadableFolder => {
                "mend the file that `factsd survey` warns of, or give the survey its vault password".into()
            }
            DoubtKind::Repeated | DoubtKind::Overridden(_) | DoubtKind::EmptyInStore => continue,
        };
        let help = if doubt.may_be_plain_data() {
            format!("{mend}; if it is plain data, list `{}` under `not_flags` in factsd.yml", doubt.key)
        } else {
            mend
        };
        let keeps_quotes_or_comment = matches!(doubt.kind, DoubtKind::Unclear(_))
            && ini_file
                .is_some_and(|fact| conventional::surprise(doubt.span.slice(fact.file.text())).is_some());
        let fix = keeps_quotes_or_comment.then_some(Fix::RewriteAsJson);
        subject.report_in(doubt.source, doubt.message(), help).key(&doubt.key).at(doubt.span).fix(fix);
    }
}

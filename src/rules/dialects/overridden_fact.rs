use crate::facts::snapshot::Fact;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::OverriddenFact,
    severity: Severity::Warning,
    needs: Needs::Files,
    what: "Another file, a custom fact or a `FACTER_*` variable gives a fact a different value. For \
        Sysinspect, whose layers are meant to do that, this is a note.",
    why: "editing this file changes nothing, and a freeze in it does not hold",
    example: "exception.txt: frozen=true\nzz_defaults.yaml: frozen: false",
    remedy: "Keep the fact in one file.",
    checks: &[Check::Fact(overridden)],
};

fn overridden<'a>(subject: &mut Subject<'a>, fact: &'a Fact) {
    let severity =
        if subject.snapshot.dialect.descriptor().has_layers { Severity::Note } else { RULE.severity };
    for lost in &fact.overridden {
        let message = format!("`{}` is overridden by {}", lost.key, lost.by);
        subject.report(fact, message, "keep it in one place").key(&lost.key).at(lost.span).severity(severity);
    }
}

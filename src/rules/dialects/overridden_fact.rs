use crate::evidence::Dialect;
use crate::finding::Severity;
use crate::rules::{Check, Needs, Rule, Subject};
use crate::snapshot::Fact;

pub static RULE: Rule = Rule {
    name: "overridden-fact",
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
        if subject.snapshot.dialect == Dialect::Sysinspect { Severity::Note } else { RULE.severity };
    for lost in &fact.overridden {
        let message = format!("`{}` is overridden by {}", lost.key, lost.by);
        subject.report(fact, message, "keep it in one place").key(&lost.key).at(lost.span).severity(severity);
    }
}

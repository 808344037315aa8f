use crate::exemption::misnamed;
use crate::finding::Severity;
use crate::rules::{Check, Needs, Rule, Subject};
use crate::snapshot::Fact;

pub static RULE: Rule = Rule {
    name: "ignored-file",
    severity: Severity::Warning,
    needs: Needs::Files,
    what: "A file sits among the facts, but its name keeps it from being read. A backup gives a note, \
        and a README nothing.",
    why: "whatever it declares never reaches a play",
    example: "facts.d/exception.json",
    remedy: "Name it `NAME.fact`, with no leading dot, or move it away.",
    checks: &[Check::Fact(ignored)],
};

fn ignored<'a>(subject: &mut Subject<'a>, fact: &'a Fact) {
    let name = &fact.file.name;
    if !fact.file.is_ignored() || fact.fault.is_some() || misnamed::is_furniture(name) {
        return;
    }
    if fact.file.is_backup() {
        subject
            .report(fact, format!("the backup {name} is not read"), "remove it once it has served")
            .severity(Severity::Note);
        return;
    }
    let looks =
        if misnamed::looks_like_a_freeze(fact, subject.policy) { " looks like a freeze, but" } else { "" };
    let suffix = subject.snapshot.dialect.data_suffix();
    let if_a_script = if suffix == ".fact" { "" } else { " give a script the execute bit," };
    let help =
        format!("rename it to {}{suffix},{if_a_script} or move it out of this directory", fact.file.stem());
    subject.report(fact, format!("{name}{looks} is not read, because of its name"), help);
}

use crate::finding::Severity;
use crate::rules::{Check, Needs, Rule, Subject};
use crate::snapshot::FaultKind;

pub static RULE: Rule = Rule {
    name: "not-world-readable",
    severity: Severity::Warning,
    needs: Needs::Files,
    what: "Only some users can read a fact or its directory, or run a script.",
    why: "a play without `become` silently gets `{}` for such data, and fails on such a script",
    example: "-rw-------  root root  exception.fact",
    remedy: "Use mode 0644 or 0755, and keep secrets out of facts.",
    checks: &[Check::Host(private)],
};

fn private(subject: &mut Subject) {
    for owned in super::owned(subject) {
        let fault = owned.fact.and_then(|fact| fact.fault.as_ref()).map(|fault| fault.kind);
        if matches!(fault, Some(FaultKind::Unreadable | FaultKind::NotRunnable)) {
            continue;
        }
        let is_data = owned.fact.is_some_and(|fact| fact.file.script.is_none());
        let (needed, mode) = if is_data { (0o004, "0644") } else { (0o005, "0755") };
        if owned.stat.mode.0 & needed != needed {
            let verb = if owned.stat.mode.0 & 0o004 == 0 {
                "read"
            } else if owned.fact.is_some() {
                "run"
            } else {
                "searched"
            };
            let predicate = format!("cannot be {verb} by every user (mode {})", owned.stat.mode);
            owned.report(subject, &predicate, &format!("chmod {mode}"), &format!("`mode: \"{mode}\"`"));
        }
    }
}

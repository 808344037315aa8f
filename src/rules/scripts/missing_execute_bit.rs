use crate::finding::Severity;
use crate::rules::{Check, Needs, Rule};
use crate::snapshot::FaultKind;

pub static RULE: Rule = Rule {
    name: "missing-execute-bit",
    severity: Severity::Error,
    needs: Needs::Files,
    what: "A script lacks its owner's execute bit.",
    why: "Ansible reads its source as data, so plays never get what it would print",
    example: "-rw-r--r--  exception.fact    (starts with #!/bin/sh)",
    remedy: "Set mode 0755, in the task that deploys it too.",
    checks: &[Check::Fault(FaultKind::MissingExecuteBit)],
};

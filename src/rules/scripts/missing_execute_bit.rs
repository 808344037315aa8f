use crate::facts::cause::FaultKind;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::fix::Fix;
use crate::rules::rule::{Check, Needs, Rule};

pub static RULE: Rule = Rule {
    name: RuleName::MissingExecuteBit,
    severity: Severity::Error,
    needs: Needs::Files,
    what: "A script lacks its owner's execute bit.",
    why: "Ansible reads its source as data, so plays never get what it would print",
    example: "-rw-r--r--  exception.fact    (starts with #!/bin/sh)",
    remedy: "Set mode 0755, in the task that deploys it too.",
    checks: &[Check::FixableFault(FaultKind::MissingExecuteBit, |_| Some(Fix::AddExecuteBit))],
};

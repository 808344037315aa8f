use crate::finding::Severity;
use crate::rules::{Check, Needs, Rule};
use crate::snapshot::FaultKind;

pub static RULE: Rule = Rule {
    name: "not-runnable",
    severity: Severity::Error,
    needs: Needs::Files,
    what: "A file has the execute bit, but cannot be run: it is data, its `#!` line is missing, late or \
        ends in CRLF, or its interpreter is not installed.",
    why: "this fails the host's whole fact gathering",
    example: "-rwxr-xr-x  baseline.fact    (starts with [baseline])",
    remedy: "Give data mode 0644. Give a script a first line such as `#!/bin/sh`, with LF line ends.",
    checks: &[Check::Fault(FaultKind::NotRunnable)],
};

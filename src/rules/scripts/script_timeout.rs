use crate::facts::cause::FaultKind;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule};

pub static RULE: Rule = Rule {
    name: RuleName::ScriptTimeout,
    severity: Severity::Error,
    needs: Needs::Values,
    what: "A script was still running at the time limit, and was killed with its children.",
    why: "`setup` has no time limit, so it would hang the play on this host",
    example: "#!/bin/sh\ndf /mnt/dead-nfs",
    remedy: "Have a timer write the result to a static fact.",
    checks: &[Check::Fault(FaultKind::ScriptTimeout)],
};

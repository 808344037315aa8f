use crate::facts::cause::FaultKind;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule};

pub static RULE: Rule = Rule {
    name: RuleName::ScriptFailed,
    severity: Severity::Error,
    needs: Needs::Values,
    what: "A script exited with a status other than 0, was killed, or printed more than the size limit.",
    why: "plays get an error string in place of the fact, and carry on",
    example: "#!/bin/sh\ncurl -fs https://cmdb.example/host",
    remedy: "Mend the script. If its source can be down, have a timer write a static fact.",
    checks: &[Check::Fault(FaultKind::ScriptFailed)],
};

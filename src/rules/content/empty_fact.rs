use crate::facts::cause::FaultKind;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule};

pub static RULE: Rule = Rule {
    name: RuleName::EmptyFact,
    severity: Severity::Warning,
    needs: Needs::Files,
    what: "A file or a script's output holds nothing, only comments, only `[DEFAULT]`, or sections with \
        no options. A literal `{}` is fine.",
    why: "a cut-off write or a full disk looks just like this, and plays see no freeze",
    example: "[DEFAULT]\nfrozen = true",
    remedy: "Restore the content, or write `{}`.",
    checks: &[Check::Fault(FaultKind::Empty)],
};

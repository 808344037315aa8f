use crate::freeze::judge::judgement::Verdict;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::OverriddenFreeze,
    severity: Severity::Warning,
    needs: Needs::Host,
    what: "An override lets changes through to a host that is not clear.",
    why: "until it ends, no freeze protects the host",
    example: "factsd override --ticket INC0000912 --reason hotfix --for 2h",
    remedy: "End it with `factsd override --end` once the work is done, and review it against its ticket.",
    checks: &[Check::Host(overridden)],
};

fn overridden(subject: &mut Subject) {
    let verdict = subject.judgement.verdict();
    let Some(terms) = subject.judgement.overriding.as_ref().filter(|_| verdict != Verdict::Clear) else {
        return;
    };
    let message = format!("the host is {}, and overridden under {}", verdict.name(), terms.describe());
    subject.report_override(message, "end it once the work is done (`factsd override --end`)");
}

use crate::facts::evidence::Outcome;
use crate::facts::snapshot::Fact;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::SlowScript,
    severity: Severity::Warning,
    needs: Needs::Host,
    what: "A script took more than 1 s.",
    why: "every play that gathers facts waits for it",
    example: "#!/bin/sh\ndnf check-update",
    remedy: "Have a timer write the result to a static fact.",
    checks: &[Check::Fact(slow)],
};

fn slow<'a>(subject: &mut Subject<'a>, fact: &'a Fact) {
    if let Outcome::Ran { millis: millis @ 1001.., status: 0, .. } = fact.file.outcome {
        let message = format!("{} took {:.1} s", fact.file.name, millis as f64 / 1000.0);
        subject.report(fact, message, "make it faster, or have a timer write its result to a static fact");
    }
}

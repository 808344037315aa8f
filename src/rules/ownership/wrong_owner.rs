use super::owned;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::WrongOwner,
    severity: Severity::Error,
    needs: Needs::Files,
    what: "A fact or its directory belongs to an account other than root and the policy's `owners`.",
    why: "that account can lift a freeze, or have a script run by whoever gathers facts",
    example: "-rw-r--r--  deploy deploy  exception.fact",
    remedy: "Give it to root, or list the account under `owners`.",
    checks: &[Check::Host(wrong)],
};

fn wrong(subject: &mut Subject) {
    for owned in owned::all(subject) {
        if owned.stat.user.is_some() && !owned.stat.is_owned_by(&subject.policy.owners) {
            let predicate = format!("belongs to {}, not to root", owned.stat.owner());
            owned.report(
                subject,
                &predicate,
                "list the account under `owners` in factsd.yml, or: chown root",
                "`owner: root`",
            );
        }
    }
}

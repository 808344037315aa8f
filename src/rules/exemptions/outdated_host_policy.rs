use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::OutdatedHostPolicy,
    severity: Severity::Warning,
    needs: Needs::Survey,
    what: "In a survey: the copy of the policy, or of the inventory's freezes, that `host_setup` left on a \
        host differs from the controller's.",
    why: "the veto judges by the copy, so it misses a new freeze, or upholds one that was lifted",
    example: "change_freeze: true, added to group_vars after host_setup last ran",
    remedy: "Run the playbook `factsd.core.host_setup` again.",
    checks: &[Check::Host(outdated)],
};

fn outdated(subject: &mut Subject) {
    for path in &subject.snapshot.outdated_copies {
        let message = format!("{path} is not what the controller has for this host");
        subject.report_path(path.clone(), message, "run the playbook `factsd.core.host_setup` again");
    }
}

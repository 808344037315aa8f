use crate::facts::snapshot::Fact;
use crate::policy::rule_name::{RuleName, Severity};
use crate::repo::reviewed::Standing;
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::UnmanagedFile,
    severity: Severity::Warning,
    needs: Needs::Repository,
    what: "With `--repo`: no task there deploys a fact of this name, and no file there has it. The \
        policy's `allow_unmanaged` names those that are written at the console.",
    why: "it was never reviewed, and no deployment will correct or remove it",
    example: "/etc/ansible/facts.d/temp_hold.fact",
    remedy: "Add it to the repository, remove it, or list it under `allow_unmanaged`.",
    checks: &[Check::Fact(unmanaged)],
};

fn unmanaged<'a>(subject: &mut Subject<'a>, fact: &'a Fact) {
    if let Some(Standing::Unmanaged) = subject.standing(fact) {
        let help = "add it to the repository, remove it, or list it under `allow_unmanaged` in factsd.yml";
        subject.report(fact, format!("{} does not come from the repository", fact.file.name), help);
    }
}

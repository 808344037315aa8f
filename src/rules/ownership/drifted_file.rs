use crate::facts::snapshot::Fact;
use crate::policy::rule_name::{RuleName, Severity};
use crate::repo::reviewed::Standing;
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::DriftedFile,
    severity: Severity::Warning,
    needs: Needs::Sources,
    what: "With `--repo`: a fact equals none of the repository's sources of its name, and none of them \
        is a template.",
    why: "the host has been edited by hand or has missed a deployment, so what was reviewed is not \
        what is in force",
    example: r#""expires" pushed back on the host alone"#,
    remedy: "Deploy it again, or commit the change.",
    checks: &[Check::Fact(drifted)],
};

fn drifted<'a>(subject: &mut Subject<'a>, fact: &'a Fact) {
    if let Some(Standing::Drifted) = subject.standing(fact) {
        subject.report(
            fact,
            format!("{} differs from every copy in the repository", fact.file.name),
            "deploy it again, or commit the change",
        );
    }
}

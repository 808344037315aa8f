use crate::facts::dialect::ansible::DIRECTORY;
use crate::policy::rule_name::{RuleName, Severity};
use crate::repo::observation::Observed;
use crate::repo::play::UNKNOWN;
use crate::rules::rule::{Advice, Check, Needs, Plays, Rule};

pub static RULE: Rule = Rule {
    name: RuleName::WrongFactPath,
    severity: Severity::Error,
    needs: Needs::Plays,
    what: "A fact is deployed next to the facts directory, or to a misspelling of it, and no play gathers from \
        there. Or a `fact_path` names a file, or such a misspelling.",
    why: "`setup` finds nothing there, and says nothing of it",
    example: "dest: /etc/ansible/fact.d/app.fact",
    remedy: "Use `/etc/ansible/facts.d`, or give `fact_path` the directory that the facts are in.",
    checks: &[Check::Task(check)],
};

fn check(_: &Plays, observed: &Observed) -> Option<Advice> {
    Some(match observed {
        Observed::Misplaced { name, directory } => Advice::new(
            format!("{name} is deployed to {directory}, which no play gathers from"),
            format!("deploy it to {DIRECTORY}"),
        ),
        Observed::GathersFromFile { path } => Advice::new(
            format!(
                "`fact_path` is the file {}, so no local fact is gathered",
                path.replace(UNKNOWN, "{{ ... }}")
            ),
            "give it the directory that holds the file",
        ),
        Observed::GathersElsewhere { directory } => Advice::new(
            format!("`fact_path` is {directory}, which no task deploys a fact to"),
            format!("write {DIRECTORY}"),
        ),
        _ => return None,
    })
}

use crate::policy::rule_name::{RuleName, Severity};
use crate::repo::observation::Observed;
use crate::rules::rule::{Advice, Check, Needs, Plays, Rule};

pub static RULE: Rule = Rule {
    name: RuleName::ErasesFacts,
    severity: Severity::Error,
    needs: Needs::Plays,
    what: "A task removes the facts directory or all that is in it: with `file`, with `rm`, or with \
        `synchronize` and `delete`. One that has a condition gives a note.",
    why: "any freeze on the host goes with it, and the next play patches that host",
    example: "- file: {path: /etc/ansible/facts.d, state: absent}",
    remedy: "Remove only the facts that the play owns, each by its name.",
    checks: &[Check::Task(check)],
};

fn check(_: &Plays, observed: &Observed) -> Option<Advice> {
    let Observed::Erases { path, is_conditional } = observed else { return None };
    let when = if *is_conditional { "when it runs, " } else { "" };
    let message =
        format!("{when}this task erases what is in {}, and with it any freeze", path.trim_end_matches("/*"));
    let advice = Advice::new(message, "remove only the facts that this play owns, each by its name");
    Some(Advice { severity: is_conditional.then_some(Severity::Note), ..advice })
}

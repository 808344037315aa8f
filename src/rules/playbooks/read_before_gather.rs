use crate::policy::rule_name::{RuleName, Severity};
use crate::repo::observation::Observed;
use crate::rules::rule::{Advice, Check, Needs, Plays, Rule};

pub static RULE: Rule = Rule {
    name: RuleName::ReadBeforeGather,
    severity: Severity::Warning,
    needs: Needs::Plays,
    what: "A play deploys a fact and then reads it, with no gathering between, and with no default or test \
        for its absence.",
    why: "`ansible_local` is still as it was when the play began, so the first run fails and a later one \
        sees the old value",
    example: "- copy: {src: app.fact, dest: /etc/ansible/facts.d/}\n- debug: {var: ansible_local.app}",
    remedy: "Run `setup` after the task that deploys the fact.",
    checks: &[Check::Task(check)],
};

fn check(_: &Plays, observed: &Observed) -> Option<Advice> {
    let Observed::ReadsBeforeGather { key, written_at } = observed else { return None };
    let message = format!("`{key}` is read before the fact that this play deploys has been gathered");
    let help =
        format!("after the task at {written_at}, run `setup` with `gather_subset: ['!all', '!min', local]`");
    Some(Advice { key: Some(key.clone()), ..Advice::new(message, help) })
}

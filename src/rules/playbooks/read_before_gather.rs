use crate::policy::rule_name::{RuleName, Severity};
use crate::repo::observation::Observed;
use crate::rules::rule::{Advice, Check, Needs, Plays, Rule};

pub static RULE: Rule = Rule {
    name: RuleName::ReadBeforeGather,
    severity: Severity::Warning,
    needs: Needs::Plays,
    what: "A play reads a fact with no default or test for its absence, and nothing has gathered since the play \
        deployed it, or since the playbook began.",
    why: "`ansible_local` is still as it was when the play began, so the first run fails and a later one \
        sees the old value",
    example: "- copy: {src: app.fact, dest: /etc/ansible/facts.d/}\n- debug: {var: ansible_local.app}",
    remedy: "Run `setup` before the task that reads the fact, and after any that deploys it.",
    checks: &[Check::Task(check)],
};

fn check(_: &Plays, observed: &Observed) -> Option<Advice> {
    let Observed::ReadsBeforeGather { key, written_at } = observed else { return None };
    let setup = "run `setup` with `gather_subset: ['!all', '!min', local]`";
    let (message, help) = match written_at {
        Some(task) => (
            format!("`{key}` is read before the fact that this play deploys has been gathered"),
            format!("after the task at {task}, {setup}"),
        ),
        None => (
            format!("`{key}` is read, but this playbook has gathered no facts"),
            format!("before this task, {setup}"),
        ),
    };
    Some(Advice { key: Some(key.clone()), ..Advice::new(message, help) })
}

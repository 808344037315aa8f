use crate::policy::rule_name::{RuleName, Severity};
use crate::repo::observation::Observed;
use crate::rules::rule::{Advice, Check, Needs, Plays, Rule};

pub static RULE: Rule = Rule {
    name: RuleName::UnusedGuard,
    severity: Severity::Warning,
    needs: Needs::Plays,
    what: "A play runs `freeze_guard`, and nothing reads its result.",
    why: "the guard does not fail on a frozen host, so the play goes on and changes it",
    example: "- factsd.core.freeze_guard:\n  register: guard\n- ansible.builtin.reboot:",
    remedy: "Put `when: guard.may_change` on each change, or use the role `factsd.core.skip_frozen`.",
    checks: &[Check::Task(check)],
};

fn check(_: &Plays, observed: &Observed) -> Option<Advice> {
    let Observed::UnusedGuard { register } = observed else { return None };
    let message = match register {
        Some(name) => format!("nothing reads `{name}`, so this guard stops no frozen host"),
        None => "this guard's result is not registered, so it stops no frozen host".into(),
    };
    let name = register.as_deref().unwrap_or("guard");
    Some(Advice::new(
        message,
        format!("put `when: {name}.may_change` on each change, or use the role `factsd.core.skip_frozen`"),
    ))
}

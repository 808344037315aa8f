use crate::freeze::recognise::flag::{self, Name};
use crate::parse::text::squeeze;
use crate::policy::mark::Target;
use crate::policy::rule_name::{RuleName, Severity};
use crate::repo::reference::Root;
use crate::repo::uses::Use;
use crate::rules::rule::{Advice, Check, Needs, Plays, Rule};

pub static RULE: Rule = Rule {
    name: RuleName::FailOpenGuard,
    severity: Severity::Warning,
    needs: Needs::Plays,
    what: "A play reads an exemption flag, or `maintenance`, as false when it is missing.",
    why: "a broken, misnamed or unreadable fact is missing too, so a frozen host gets changed",
    example: "when: not (ansible_local.exception.change_control.frozen | default(false) | bool)",
    remedy: "Run `factsd.core.freeze_guard`, and test its `may_change`. For `maintenance`, add it to the policy's `flags` first.",
    checks: &[Check::Use(check)],
};

fn check(plays: &Plays, used: &Use) -> Option<Advice> {
    let (key, path) = (used.keys().last()?, used.path());
    let is_a_flag = flag::classify(key, plays.policy) == Name::Flag;
    let is_guard = is_a_flag || matches!(&*squeeze(key), "maintenance" | "maintenancemode" | "inmaintenance");
    if !is_guard
        || !used.falls_back_to_false
        || used.root == Root::Mistaken
        || flag::is_plain_data(&path, plays.policy)
    {
        return None;
    }
    let is_marked =
        plays.policy.marks.iter().any(|mark| matches!(&mark.target, Target::Key(marked) if *marked == path));
    let first = if is_a_flag || is_marked {
        String::new()
    } else {
        format!("the guard ignores `{key}` until factsd.yml has `flags: [{key}]`; add that, then ")
    };
    let help =
        format!("{first}register the result of `factsd.core.freeze_guard`, and use `when: guard.may_change`");
    Some(Advice::new(format!("`{path}` counts as false whenever it cannot be read"), help))
}

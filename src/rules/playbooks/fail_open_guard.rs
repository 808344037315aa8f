use crate::freeze::flag::{self, Name};
use crate::parse::text::squeeze;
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
    remedy: "Run `factsd.core.freeze_guard`, and test its `may_change`.",
    checks: &[Check::Use(check)],
};

fn check(plays: &Plays, used: &Use) -> Option<Advice> {
    let (key, path) = (used.keys().last()?, used.path());
    let is_guard = flag::classify(key, plays.policy) == Name::Flag
        || matches!(&*squeeze(key), "maintenance" | "maintenancemode" | "inmaintenance");
    if !is_guard
        || !used.falls_back_to_false
        || used.root == Root::Mistaken
        || flag::is_plain_data(&path, plays.policy)
    {
        return None;
    }
    let help = "register the result of `factsd.core.freeze_guard`, and use `when: guard.may_change`";
    Some(Advice::new(format!("`{path}` counts as false whenever it cannot be read"), help))
}

use crate::freeze::recognise::flag::{self, Name};
use crate::policy::rule_name::{RuleName, Severity};
use crate::repo::reference::Root;
use crate::repo::uses::Use;
use crate::rules::rule::{Advice, Check, Needs, Plays, Rule};

pub static RULE: Rule = Rule {
    name: RuleName::StringCondition,
    severity: Severity::Error,
    needs: Needs::Plays,
    what: "A condition tests a fact that is a string boolean, without `| bool`.",
    why: "the string \"false\" is true in Jinja, and ansible-core 2.19 and later refuse a string as a \
        condition",
    example: "when: ansible_local.app.settings.enabled    (INI, so a string)",
    remedy: "Add `| bool`, or make the fact a real boolean.",
    checks: &[Check::Use(check)],
};

pub(super) fn check(plays: &Plays, used: &Use) -> Option<Advice> {
    let shape =
        plays.catalog.find(used.keys()).filter(|_| used.context.is_tested && used.root == Root::Local)?;
    let is_text = shape.is_string_boolean
        || shape.is_ini_value && flag::classify(used.keys().last()?, plays.policy) == Name::Flag;
    let message = format!("`{}` is a string, and is tested without `| bool`", used.path());
    is_text.then(|| Advice::new(message, "add `| bool`, or make the fact a real boolean"))
}

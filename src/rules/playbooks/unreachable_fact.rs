use crate::policy::rule_name::{RuleName, Severity};
use crate::repo::reference::Root;
use crate::repo::uses::Use;
use crate::rules::content::shadowed_key;
use crate::rules::rule::{Advice, Check, Needs, Plays, Rule};

pub static RULE: Rule = Rule {
    name: RuleName::UnreachableFact,
    severity: Severity::Error,
    needs: Needs::Plays,
    what: "An expression cannot reach the fact that it names: a hyphen after a dot, a dictionary method \
        such as `.keys`, or `ansible_facts.local`.",
    why: "it fails or takes its default on every host, whatever the fact says",
    example: "when: ansible_local.my-app.version is defined",
    remedy: "Use brackets, as in `ansible_local['my-app']`, and start from `ansible_local` or \
        `ansible_facts.ansible_local`.",
    checks: &[Check::Use(check)],
};

pub(super) fn check(plays: &Plays, used: &Use) -> Option<Advice> {
    match used.root {
        Root::Alias => None,
        Root::Mistaken => {
            Some(Advice::new("`ansible_facts.local` does not exist", "write `ansible_facts.ansible_local`"))
        }
        Root::Local => method_for_key(used).or_else(|| subtraction(plays, used)),
    }
}

fn use_brackets(key: &str) -> String {
    format!("write `['{key}']` instead of `.{key}`")
}

fn method_for_key(used: &Use) -> Option<Advice> {
    let key = &used.steps.iter().find(|step| step.is_dotted && shadowed_key::is_method(&step.key))?.key;
    Some(Advice::new(format!("`.{key}` is a dictionary's method, not the fact's key"), use_brackets(key)))
}

fn subtraction(plays: &Plays, used: &Use) -> Option<Advice> {
    let rest = used.after_hyphen.as_ref()?;
    let (last, parents) = used.steps.split_last()?;
    let key = format!("{}-{rest}", last.key);
    let parent = plays.catalog.find(parents.iter().map(|step| step.key.as_str()));
    let is_a_known_key = parent.is_some_and(|shape| shape.keys.contains_key(&key));

    let operand = rest.split('-').next().unwrap_or(rest);
    let may_be_meant = operand.starts_with(|first: char| first.is_ascii_digit())
        || operand.starts_with("ansible_")
        || operand == "item"
        || plays.variables.defines(operand)
        || plays.catalog.find(used.keys()).is_some_and(|shape| shape.keys.is_empty());
    if may_be_meant && !is_a_known_key {
        return None;
    }
    Some(Advice::new(format!("`.{key}` is read as `{}` minus `{rest}`", last.key), use_brackets(&key)))
}

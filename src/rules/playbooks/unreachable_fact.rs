use crate::finding::Severity;
use crate::repo::reference::Root;
use crate::repo::uses::Use;
use crate::rules::content::shadowed_key;
use crate::rules::{Advice, Check, Needs, Plays, Rule};

pub static RULE: Rule = Rule {
    name: "unreachable-fact",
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
    if used.root == Root::Alias {
        return None;
    } else if used.root == Root::Mistaken {
        return Some((
            "`ansible_facts.local` does not exist".into(),
            "write `ansible_facts.ansible_local`".into(),
        ));
    }
    let bracketed = |key: &str| format!("write `['{key}']` instead of `.{key}`");
    if let Some(step) = used.steps.iter().find(|step| step.is_dotted && shadowed_key::is_method(&step.key)) {
        return Some((
            format!("`.{}` is a dictionary's method, not the fact's key", step.key),
            bracketed(&step.key),
        ));
    }
    let (rest, (last, parents)) = (used.after_hyphen.as_ref()?, used.steps.split_last()?);
    let key = format!("{}-{rest}", last.key);
    let is_known = plays
        .catalog
        .find(parents.iter().map(|step| step.key.as_str()))
        .is_some_and(|shape| shape.keys.contains_key(&key));
    let operand = rest.split('-').next().unwrap_or(rest);
    let may_subtract = operand.starts_with(|first: char| first.is_ascii_digit())
        || operand.starts_with("ansible_")
        || operand == "item"
        || plays.variables.defines(operand)
        || plays.catalog.find(used.keys()).is_some_and(|shape| shape.keys.is_empty());
    (is_known || !may_subtract)
        .then(|| (format!("`.{key}` is read as `{}` minus `{rest}`", last.key), bracketed(&key)))
}

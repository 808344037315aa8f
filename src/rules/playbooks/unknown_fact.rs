use super::unreachable_fact;
use crate::parse::text::near_match;
use crate::policy::rule_name::{RuleName, Severity};
use crate::repo::reference::Root;
use crate::repo::uses::Use;
use crate::rules::rule::{Advice, Check, Needs, Plays, Rule};

pub static RULE: Rule = Rule {
    name: RuleName::UnknownFact,
    severity: Severity::Warning,
    needs: Needs::Plays,
    what: "A play reads a fact whose name is a near match of a known one, or a key that a fact or its \
        template certainly lacks. With `--against`, also a fact that no host has.",
    why: "it is never defined, so the play fails, or always takes its default",
    example: "when: ansible_local.exceptions.change_control.frozen",
    remedy: "Correct the name.",
    checks: &[Check::Use(check)],
};

fn check(plays: &Plays, used: &Use) -> Option<Advice> {
    // The inventory may give a variable another value.
    if used.root == Root::Alias
        || used.after_hyphen.is_some()
        || unreachable_fact::check(plays, used).is_some()
    {
        return None;
    }
    let (mut shape, mut is_complete) = (plays.catalog, true);
    for (depth, key) in used.keys().enumerate() {
        // A script, a template or another repository may provide what is not seen here.
        is_complete = shape.is_complete && (is_complete || depth == 1);
        let Some(next) = shape.keys.get(key) else {
            let near = near_match(key, shape.keys.keys().map(String::as_str));
            let help = match near {
                Some(near) if is_complete || depth == 0 => format!("did you mean `{near}`?"),
                _ if is_complete => "add it to the facts, or stop reading it".into(),
                _ => return None,
            };
            let parents: Vec<&str> = used.keys().take(depth).collect();
            if parents.is_empty() {
                return Some(Advice::new(format!("no known fact is called `{key}`"), help));
            }
            return Some(Advice::new(format!("`{}` has no key `{key}`", parents.join(".")), help));
        };
        shape = next;
    }
    None
}

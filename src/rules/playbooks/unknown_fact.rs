use super::unreachable_fact;
use crate::finding::Severity;
use crate::repo::reference::Root;
use crate::repo::uses::Use;
use crate::rules::{Advice, Check, Needs, Plays, Rule};
use crate::text::near_match;

pub static RULE: Rule = Rule {
    name: "unknown-fact",
    severity: Severity::Warning,
    needs: Needs::Plays,
    what: "A play reads a fact whose name is a near match of a known one, or a key that a fully static \
        fact does not have. With `--against`, also a fact that no host has.",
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
            let near =
                near_match(key, shape.keys.keys().map(String::as_str)).filter(|_| is_complete || depth == 0);
            let message = match used.keys().take(depth).collect::<Vec<_>>().join(".") {
                parent if parent.is_empty() => format!("no known fact is called `{key}`"),
                parent => format!("`{parent}` has no key `{key}`"),
            };
            let help = near.map(|near| format!("did you mean `{near}`?"));
            return help
                .or_else(|| is_complete.then(|| "add it to the facts, or stop reading it".into()))
                .map(|help| (message, help));
        };
        shape = next;
    }
    None
}

use super::string_condition;
use crate::freeze::recognise::layout::FIRST_FLAG;
use crate::policy::rule_name::{RuleName, Severity};
use crate::repo::catalog::Kind;
use crate::repo::reference::Root;
use crate::repo::uses::Use;
use crate::rules::rule::{Advice, Check, Needs, Plays, Rule};

pub static RULE: Rule = Rule {
    name: RuleName::TypeMismatch,
    severity: Severity::Error,
    needs: Needs::Plays,
    what: "A play compares a fact with a value of another type, or uses one that is no boolean as a whole \
        condition.",
    why: "`true` never equals \"true\", and ansible-core 2.19 and later refuse a condition that is no boolean",
    example: "when: ansible_local.exception.change_control.frozen != \"true\"",
    remedy: "Convert the fact with `| bool` or `| int`, or compare it with a value of its own type.",
    checks: &[Check::Use(check)],
};

fn check(plays: &Plays, used: &Use) -> Option<Advice> {
    if used.root != Root::Local
        || used.after_hyphen.is_some()
        || string_condition::check(plays, used).is_some()
    {
        return None;
    }
    let path = used.path();
    // Whatever the repository deploys there, `freeze` writes a boolean.
    let kind = if path == FIRST_FLAG { Kind::Boolean } else { plays.catalog.kind_at(used.keys()) };
    let help = match (kind, used.context.compared_with) {
        (Kind::Boolean, Some(Kind::Text)) => "test it with `| bool`, and compare it with no string",
        (Kind::Number, Some(Kind::Text)) => "write the number without quotes",
        (Kind::Text, Some(Kind::Number)) => "add `| int`, or put the number in quotes",
        (Kind::Boolean | Kind::Unknown, _) => return None,
        (_, None) if used.context.is_the_answer => {
            let help = if kind == Kind::Number {
                "compare it, as in `> 0`"
            } else {
                "test it, as in `| length > 0`"
            };
            return Some(Advice::new(
                format!("`{path}` is {}, and is used as a condition", kind.in_words()),
                help,
            ));
        }
        _ => return None,
    };
    let other = used.context.compared_with?.in_words();
    Some(Advice::new(format!("`{path}` is {}, and is compared with {other}", kind.in_words()), help))
}

use crate::facts::cause::{Cause, FaultKind};
use crate::parse::cause::TextCause;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::fix::Fix;
use crate::rules::rule::{Check, Needs, Rule};

pub static RULE: Rule = Rule {
    name: RuleName::Unparsable,
    severity: Severity::Error,
    needs: Needs::Values,
    what: "A fact, or a script's output, cannot be read. The finding names the cause: a trailing comma, \
        a byte order mark, YAML, no section, a stray `%`, the encoding, or broken JSON that is read \
        as INI.",
    why: "plays do not get this fact, so a guard with `default(false)` lets the host through",
    example: r#"{"frozen": true,}"#,
    remedy: "Mend the cause that is named. Write JSON with a serialiser, such as `| to_json`.",
    checks: &[Check::FixableFault(FaultKind::Unparsable, fix)],
};

fn fix(cause: &Cause) -> Option<Fix> {
    matches!(cause, Cause::Text(TextCause::ByteOrderMark)).then_some(Fix::RemoveByteOrderMark)
}

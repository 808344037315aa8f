use crate::facts::cause::FaultKind;
use crate::facts::snapshot::Fact;
use crate::parse::value::KeyPath;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::DuplicateKey,
    severity: Severity::Error,
    needs: Needs::Files,
    what: "A key, INI section or INI option is written twice.",
    why: "JSON silently keeps only the last value, and INI loses the whole fact",
    example: r#"{"frozen": true, "frozen": false}"#,
    remedy: "Keep one.",
    checks: &[Check::Fault(FaultKind::Repeated), Check::Fact(repeats)],
};

fn repeats<'a>(subject: &mut Subject<'a>, fact: &'a Fact) {
    for repeat in &fact.repeats {
        let root = fact.root();
        let key = KeyPath::Key(&root, &repeat.path);
        let message = format!("`{key}` is written twice, and one of its values is lost");
        subject.report(fact, message, "keep one of the two").key(key).at(repeat.again);
    }
}

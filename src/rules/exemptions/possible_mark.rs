use crate::facts::snapshot::Fact;
use crate::freeze::recognise;
use crate::freeze::recognise::flag::{self, Name};
use crate::freeze::recognise::mark::{BuiltIn, Possible};
use crate::freeze::recognise::record::Source;
use crate::parse::text::brief;
use crate::parse::value::{KeyPath, Node};
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::PossibleMark,
    severity: Severity::Note,
    needs: Needs::Values,
    what: "A key about patching or rebooting has a value that says no, and factsd does not know it as a freeze. \
        Or a variable or a group has a loose name such as `frozen`, with no ticket, reason or expiry.",
    why: "if the site means \"do not touch\" by it, the guard lets the host be changed all the same",
    example: r#"{"auto_reboot": false}"#,
    remedy: "If it is a freeze, add it to the policy's `marks`. If not, list it under `not_flags`.",
    checks: &[Check::Mapping(possible), Check::Host(in_inventory)],
};

fn possible<'a>(subject: &mut Subject<'a>, fact: &'a Fact, parent: &KeyPath, mapping: &'a Node) {
    let (policy, name) = (subject.policy, parent.last_key().unwrap_or(fact.file.stem()));
    for entry in mapping.entries() {
        let Some(Possible { only }) = Possible::of(&entry.key, name, &entry.node) else { continue };
        let path = KeyPath::Key(parent, &entry.key);
        let is_known = flag::classify(&entry.key, policy) != Name::Other
            || BuiltIn::of(&entry.key, name).is_some()
            || recognise::is_marked_by_policy(&path, policy)
            || flag::is_plain_data(&path, policy);
        if is_known {
            continue;
        }
        let (key, value) = (Node::text(path.to_string()).to_json(), entry.node.to_json());
        let only = only.map(|action| format!(", only: [{action}]")).unwrap_or_default();
        let message = format!("`{path}` is {}, which may mean that the host must not change", brief(&value));
        let help = format!("if so, add to factsd.yml: marks: [{{key: {key}, is: {value}{only}}}]");
        subject.report(fact, message, help).key(path).at(entry.key_span);
    }
}

fn in_inventory(subject: &mut Subject) {
    for recognise::PossibleMark { key, value } in &subject.judgement.possible_marks {
        let quoted = |name: &str| Node::text(name).to_json();
        let (found, mark) = match key.strip_prefix("groups.") {
            Some(group) => {
                (format!("the host is in the group `{group}`"), format!("group: {}", quoted(group)))
            }
            None => (
                format!("`{key}` is {}", brief(&value.to_json())),
                format!("variable: {}, is: {}", quoted(key), value.to_json()),
            ),
        };
        let message = format!("{found}, which may mean that the host must not change");
        let help = format!("if so, add to factsd.yml: marks: [{{{mark}}}]");
        subject.report_in(Source::Inventory, message, help).key(key).at(value.span);
    }
}

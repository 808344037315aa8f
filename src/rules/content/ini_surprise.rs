use crate::facts::evidence::Dialect;
use crate::facts::snapshot::Fact;
use crate::freeze::recognise::doubt::DoubtKind;
use crate::parse::conventional::{self, Kept};
use crate::parse::fact::Syntax;
use crate::parse::value::{KeyPath, Node};
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::fix::Fix;
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::IniSurprise,
    severity: Severity::Warning,
    needs: Needs::Files,
    what: "Ansible reads an INI option differently from most programs: it keeps quotes, keeps a comment \
        after the value, or lower-cases the name.",
    why: "a play that expects what the author meant gets something else, with no warning",
    example: "[rack]\nRowName = \"B 12\"  ; east hall",
    remedy: "Drop the quotes, give comments their own lines and use lower-case names, or write JSON.",
    checks: &[Check::Mapping(options)],
};

fn options<'a>(subject: &mut Subject<'a>, fact: &'a Fact, path: &KeyPath, section: &'a Node) {
    if fact.syntax != Syntax::Ini || subject.snapshot.dialect != Dialect::Ansible {
        return;
    }
    for entry in section.entries() {
        let Some(value) = entry.node.as_str() else { continue };
        let key = KeyPath::Key(path, &entry.key);
        let written = entry.key_span.slice(fact.file.text());
        if written != entry.key {
            let message = format!("the option `{written}` reaches plays as `{}`", entry.key);
            subject
                .report(fact, message, format!("write it as `{}`", entry.key))
                .key(key)
                .at(entry.key_span)
                .fix(Fix::RewriteAsJson);
        }
        let Some((kept, _)) = conventional::surprise(value) else { continue };
        // `unclear-flag` reports it, and as an error.
        let mut unclear =
            subject.judgement.doubts.iter().filter(|doubt| matches!(doubt.kind, DoubtKind::Unclear(_)));
        if unclear.any(|doubt| doubt.key == key.to_string()) {
            continue;
        }
        let (what, help) = match kept {
            Kept::Quotes => ("its quotes", "remove the quotes"),
            Kept::Comment => ("the comment after it", "move the comment to a line of its own"),
        };
        subject
            .report(fact, format!("the value of `{key}` keeps {what}"), help)
            .key(key)
            .at(entry.node.span)
            .fix(Fix::RewriteAsJson);
    }
}

use crate::facts::snapshot::Fact;
use crate::freeze::recognise::flag::{self, Name};
use crate::parse::fact::Syntax;
use crate::parse::value::{KeyPath, Node, Span};
use crate::policy::rule_name::{RuleName, Severity};
use crate::policy::settings::Policy;
use crate::rules::finding::Finding;
use crate::rules::fix::{Change, Edit, Fix};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::StringBoolean,
    severity: Severity::Warning,
    needs: Needs::Values,
    what: "`true`, `false`, `yes`, `no`, `on` or `off` is text, as every INI value is. On an exemption \
        flag this is an error, and `\"0\"` and `\"1\"` count too. In `lint` it is a note if the plays read it, and always \
        convert it, compare it with text or print it.",
    why: "any text is true in Jinja, even \"false\", and ansible-core 2.19 and later refuse it as a \
        condition",
    example: r#"{"frozen": "false"}"#,
    remedy: "Write JSON with a bare `true` or `false`.",
    checks: &[Check::Fact(whole_fact), Check::Mapping(values)],
};

fn whole_fact<'a>(subject: &mut Subject<'a>, fact: &'a Fact) {
    if let Some(value) = fact.known() {
        check(subject, fact, &fact.root(), value);
    }
}

fn values<'a>(subject: &mut Subject<'a>, fact: &'a Fact, path: &KeyPath, mapping: &'a Node) {
    for entry in mapping.entries() {
        check(subject, fact, &KeyPath::Key(path, &entry.key), &entry.node);
    }
}

fn check<'a>(subject: &mut Subject<'a>, fact: &'a Fact, path: &KeyPath, value: &Node) {
    let Some((truth, severity)) = meaning(path, value, subject.policy) else { return };
    let what = if severity == Severity::Error { "the flag " } else { "" };
    let (help, fix) = match fact.syntax {
        Syntax::Json => {
            let edit = Edit { key: path.to_string(), span: value.span, change: Change::ToBoolean(truth) };
            (format!("write `{truth}` without quotes"), Fix::Edit(vec![edit]))
        }
        Syntax::Ini => (
            format!("this format has only text, so write the fact as JSON, with a bare `{truth}`"),
            Fix::RewriteAsJson,
        ),
    };
    let message = format!("{what}`{path}` is the string {}, not a boolean", value.to_json());
    subject.report(fact, message, help).key(path).at(value.span).severity(severity).fix(fix);
}

/// The same finding, where a template's tag writes the word.
pub fn in_template(finding: Finding, tag: Span) -> Finding {
    Finding {
        message: format!(
            "`{}` is rendered as a string, not a boolean",
            finding.key.as_deref().unwrap_or("it")
        ),
        help: "write JSON, with `{{ value | bool | to_json }}` and no quotes around it".into(),
        span: Some(tag),
        fix: None,
        ..finding
    }
}

/// The boolean that a string stands for, and how much that matters here.
fn meaning(path: &KeyPath, value: &Node, policy: &Policy) -> Option<(bool, Severity)> {
    let (text, truth, key) = (value.as_str()?, flag::truth(value)?, path.last_key()?);
    if flag::classify(key, policy) == Name::Flag && !flag::is_plain_data(path, policy) {
        return Some((truth, Severity::Error));
    }
    // Norway, Norwegian and Ontario.
    let names_a_place = || {
        ["country", "lang", "locale", "province", "region", "keymap", "layout"]
            .iter()
            .any(|word| key.to_lowercase().contains(word))
    };
    let is_code = text.len() == 2 && (names_a_place() || text == "ON" && key.eq_ignore_ascii_case("state"));
    (flag::boolean_word(text).is_some() && !is_code).then_some((truth, Severity::Warning))
}

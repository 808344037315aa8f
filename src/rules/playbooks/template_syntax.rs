use crate::parse::document::SyntaxError;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::finding::Finding;
use crate::rules::rule::{Needs, Rule};

pub static RULE: Rule = Rule {
    name: RuleName::TemplateSyntax,
    severity: Severity::Error,
    needs: Needs::Plays,
    what: "A fact's template, a task's `content`, a `when`, or an expression that reads a fact is not valid Jinja.",
    why: "the task fails on every host that gets to it",
    example: "{\"enabled\": {{ app_enabled | to_json }}}}\n{% if tls %}",
    remedy: "Correct the tag, or wrap text that is not Jinja in `{% raw %}`.",
    checks: &[],
};

pub fn finding(error: &SyntaxError) -> Finding {
    let help = "correct the tag, or wrap text that is not Jinja in `{% raw %}`";
    Finding {
        span: Some(error.span),
        ..RULE.finding(String::new(), format!("not valid Jinja: {}", error.message), help)
    }
}

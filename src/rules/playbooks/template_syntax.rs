use crate::finding::Finding;
use crate::finding::Severity;
use crate::parse::SyntaxError;
use crate::rules::{Needs, Rule};

pub static RULE: Rule = Rule {
    name: "template-syntax",
    severity: Severity::Error,
    needs: Needs::Plays,
    what: "A fact's template, or a task's `content`, is not valid Jinja.",
    why: "the task fails on every host, which keeps whatever fact it had",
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

use super::owned;
use crate::facts::cause::FaultKind;
use crate::parse::secret;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::NotWorldReadable,
    severity: Severity::Warning,
    needs: Needs::Files,
    what: "Only some users can read a fact or its directory, or run a script. In `lint` it is a note for a \
        fact that seems to hold a secret, or if every play has `become`.",
    why: "a play without `become` silently gets `{}` for such data, and fails on such a script",
    example: "-rw-------  root root  exception.fact",
    remedy: "Use mode 0644 or 0755. If it holds a secret, keep its mode, and gather with `become`.",
    checks: &[Check::Host(private)],
};

pub const IF_SECRET: &str =
    "it seems to hold a secret, so keep its mode, and have each play gather with `become`";

fn private(subject: &mut Subject) {
    for owned in owned::all(subject) {
        let fault = owned.fact.and_then(|fact| fact.fault.as_ref()).map(|fault| fault.kind());
        if matches!(fault, Some(FaultKind::Unreadable | FaultKind::NotRunnable)) {
            continue;
        }
        let is_data = owned.fact.is_some_and(|fact| fact.file.script.is_none());
        let mode = owned.stat.mode;
        let verb = if !mode.everyone_reads() {
            "read"
        } else if is_data || mode.everyone_executes() {
            continue;
        } else if owned.fact.is_some() {
            "run"
        } else {
            "searched"
        };
        let wanted = if is_data { "0644" } else { "0755" };
        let predicate = format!("cannot be {verb} by every user (mode {mode})");
        if owned.fact.is_some_and(|fact| secret::is_mentioned_in(fact.file.text())) {
            owned.report_with_help(subject, &predicate, IF_SECRET.into());
        } else {
            owned.report(subject, &predicate, &format!("chmod {wanted}"), &format!("`mode: \"{wanted}\"`"));
        }
    }
}

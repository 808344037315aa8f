use crate::facts::cause::{Cause, FaultKind, Unrunnable};
use crate::policy::rule_name::{RuleName, Severity};
use crate::repo::observation::Observed;
use crate::rules::fix::Fix;
use crate::rules::rule::{Advice, Check, Needs, Plays, Rule};

pub static RULE: Rule = Rule {
    name: RuleName::NotRunnable,
    severity: Severity::Error,
    needs: Needs::Files,
    what: "A file has the execute bit, but cannot be run: it is data, its `#!` line is missing, late or \
        ends in CRLF, or its interpreter is not installed.",
    why: "this fails the host's whole fact gathering",
    example: "-rwxr-xr-x  baseline.fact    (starts with [baseline])",
    remedy: "Give data mode 0644. Give a script a first line such as `#!/bin/sh`, with LF line ends.",
    checks: &[Check::Task(whole_directory), Check::FixableFault(FaultKind::NotRunnable, fix)],
};

fn fix(cause: &Cause) -> Option<Fix> {
    match cause {
        Cause::Unrunnable(Unrunnable::Data | Unrunnable::NoShebang) => Some(Fix::RemoveExecuteBit),
        Cause::Unrunnable(Unrunnable::ByteOrderMark | Unrunnable::CarriageReturn) => {
            Some(Fix::SaveScriptPlainly)
        }
        _ => None,
    }
}

fn whole_directory(plays: &Plays, observed: &Observed) -> Option<Advice> {
    let Observed::ExecutesAll { path } = observed else { return None };
    let message = format!(
        "this task makes every file in {} executable, so `setup` fails on any that is data",
        path.trim_end_matches("/*")
    );
    let advice = Advice::new(message, "set the directory's mode alone, without `recurse`");
    // A freeze is data, and may be written at any time.
    Some(Advice {
        severity: Some(if plays.uses_freezes { Severity::Warning } else { Severity::Note }),
        ..advice
    })
}

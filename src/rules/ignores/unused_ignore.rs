use crate::parse::text::count;
use crate::policy::ignore::Ignore;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::finding::Finding;
use crate::rules::rule::{Needs, Rule};

pub static RULE: Rule = Rule {
    name: RuleName::UnusedIgnore,
    severity: Severity::Warning,
    needs: Needs::Values,
    what: "An entry under `ignore` hides nothing. `lint` judges the entries with no `host`, and `audit` \
        those with one. A baseline's mended entries give a note.",
    why: "it would silently hide the fault's return",
    example: "ignore: [{rule: empty-fact, path: gone.fact, reason: placeholder}]",
    remedy: "Remove it, or write the baseline again.",
    checks: &[],
};

pub fn finding(ignore: &Ignore, path: String) -> Finding {
    let help = if ignore.names_hosts() {
        "remove it"
    } else {
        "remove it or, if it is meant for audits, add `host: \"*\"`"
    };
    RULE.finding(path, format!("the ignore for {} hides nothing", ignore.rule_list()), help)
}

pub fn in_baseline(path: &std::path::Path, unused: usize) -> Finding {
    let message = format!("the baseline still lists {} that lint no longer makes", count(unused, "finding"));
    Finding {
        severity: Severity::Note,
        ..RULE.finding(path.display().to_string(), message, "write it again with `--write-baseline`")
    }
}

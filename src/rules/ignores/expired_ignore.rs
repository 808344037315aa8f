use crate::policy::ignore::Ignore;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::finding::Finding;
use crate::rules::rule::{Needs, Rule};

pub static RULE: Rule = Rule {
    name: RuleName::ExpiredIgnore,
    severity: Severity::Warning,
    needs: Needs::Values,
    what: "An entry under `ignore` is past its `expires`. It no longer hides anything.",
    why: "whoever accepted the finding did so only until that date",
    example: "ignore: [{rule: hyphenated-key, reason: vendor, expires: 2024-01-31}]",
    remedy: "Mend the finding and remove the entry, or renew it.",
    checks: &[],
};

pub fn finding(ignore: &Ignore, path: String) -> Finding {
    let when = ignore.expires.map(|expires| format!(" on {expires}")).unwrap_or_default();
    RULE.finding(
        path,
        format!("the ignore for {} expired{when}", ignore.rule_list()),
        "remove it, or renew it with a new `expires`",
    )
}

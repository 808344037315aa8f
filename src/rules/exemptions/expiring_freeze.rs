use crate::freeze::judge::exemption::Exemption;
use crate::parse::time;
use crate::policy::field::Field;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::ExpiringFreeze,
    severity: Severity::Note,
    needs: Needs::Values,
    what: "An active exemption expires within `expiring_within` (7 days by default).",
    why: "expiry lifts nothing, so someone has to act on it",
    example: r#"{"frozen": true, "expires": "<tomorrow>"}"#,
    remedy: "Plan to lift it, or extend it in time.",
    checks: &[Check::Exemption(expiring)],
};

fn expiring(subject: &mut Subject, exemption: &Exemption) {
    let horizon = time::after(subject.judged_at.now, subject.policy.expiring_within);
    let needs_lifting = !exemption.state.is_overdue() && !exemption.record.ends_by_itself;
    if let Some(expires) = exemption.expires().filter(|expires| needs_lifting && expires.start() <= horizon) {
        subject.report_freeze(
            exemption,
            Some(Field::Expires),
            &format!("expires on {expires}"),
            "plan to lift it, or extend it in time",
        );
    }
}

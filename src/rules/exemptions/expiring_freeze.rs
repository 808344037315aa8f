use crate::exemption::{Exemption, State};
use crate::finding::Severity;
use crate::policy::Field;
use crate::rules::{Check, Needs, Rule, Subject};
use crate::snapshot::Fact;
use crate::time;

pub static RULE: Rule = Rule {
    name: "expiring-freeze",
    severity: Severity::Note,
    needs: Needs::Values,
    what: "An active exemption expires within `expiring_within` (7 days by default).",
    why: "expiry lifts nothing, so someone has to act on it",
    example: r#"{"frozen": true, "expires": "<tomorrow>"}"#,
    remedy: "Plan to lift it, or extend it in time.",
    checks: &[Check::Exemption(expiring)],
};

fn expiring<'a>(subject: &mut Subject<'a>, fact: &'a Fact, exemption: &'a Exemption) {
    let horizon = time::after(subject.occasion.now, subject.policy.expiring_within);
    if let Some(expires) =
        exemption.expires().filter(|expires| exemption.state == State::Active && expires.start() <= horizon)
    {
        super::report(
            subject,
            fact,
            exemption,
            Some(Field::Expires),
            &format!("expires on {expires}"),
            "plan to lift it, or extend it in time",
        );
    }
}

use crate::freeze::judge::exemption::{Exemption, State};
use crate::parse::time;
use crate::policy::field::Field;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::FreezeTooLong,
    severity: Severity::Warning,
    needs: Needs::Values,
    what: "An exemption expires more than `max_age` after it began.",
    why: "a distant expiry is a permanent exemption by another name",
    example: r#"{"frozen": true, "expires": "2099-12-31"}"#,
    remedy: "Set a nearer expiry, or give such hosts a longer `max_age`.",
    checks: &[Check::Exemption(too_long)],
};

fn too_long(subject: &mut Subject, exemption: &Exemption) {
    let Some(expires) =
        exemption.expires().filter(|_| !exemption.too_old && exemption.state != State::Expired)
    else {
        return;
    };
    let start = exemption.start.map_or(subject.judged_at.now, |(start, _)| start);
    let latest = time::after(start, subject.policy.max_age);
    if time::days_between(latest, expires.start()) > 0 {
        let predicate =
            format!("runs until {expires}, beyond the limit of {}", time::spell(subject.policy.max_age));
        let help = format!("end it by {}, or raise `max_age` for this host", time::date(latest));
        subject.report_freeze(exemption, Some(Field::Expires), &predicate, &help);
    }
}

use crate::freeze::judge::exemption::{Exemption, State};
use crate::parse::text::count;
use crate::parse::time;
use crate::policy::field::Field;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::ExpiredFreeze,
    severity: Severity::Error,
    needs: Needs::Values,
    what: "An exemption's expiry has passed. A date holds through the end of that day, UTC. `lint` also reports an entry of the calendar that has ended.",
    why: "the freeze still blocks changes, and nobody has agreed to that",
    example: r#"{"frozen": true, "ticket": "CHG0004417", "expires": "2024-03-01"}"#,
    remedy: "On the host, lift it with `factsd thaw`, or extend it with `factsd freeze` under an open ticket.",
    checks: &[Check::Exemption(expired)],
};

fn expired(subject: &mut Subject, exemption: &Exemption) {
    let Some(expires) = exemption.expires().filter(|_| exemption.state == State::Expired) else { return };
    let ago = match time::days_between(expires.start(), subject.judged_at.now) {
        0 => "earlier today".into(),
        days => format!("{} ago", count(days, "day")),
    };
    if exemption.has_ended() {
        let predicate = format!("ended on {expires}, {ago}");
        return subject.report_freeze(
            exemption,
            Some(Field::Expires),
            &predicate,
            "remove it from the calendar, or give it its next dates",
        );
    }
    let ask = exemption.text(Field::Owner).map(|owner| format!("ask {owner}; then ")).unwrap_or_default();
    let help = format!("{ask}{}, or extend it under an open ticket", super::way_to_lift(exemption));
    subject.report_freeze(exemption, Some(Field::Expires), &format!("expired on {expires}, {ago}"), &help);
}

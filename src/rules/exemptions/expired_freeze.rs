use crate::exemption::{Exemption, State};
use crate::finding::Severity;
use crate::policy::Field;
use crate::rules::{Check, Needs, Rule, Subject};
use crate::snapshot::Fact;
use crate::text::count;
use crate::time;

pub static RULE: Rule = Rule {
    name: "expired-freeze",
    severity: Severity::Error,
    needs: Needs::Values,
    what: "An exemption's expiry has passed. A date holds through the end of that day, UTC.",
    why: "the host still goes unpatched, and nobody has agreed to that",
    example: r#"{"frozen": true, "ticket": "CHG0004417", "expires": "2024-03-01"}"#,
    remedy: "Lift it with `factsd thaw`, or extend it with `factsd freeze` under an open ticket.",
    checks: &[Check::Exemption(expired)],
};

fn expired<'a>(subject: &mut Subject<'a>, fact: &'a Fact, exemption: &'a Exemption) {
    let Some(expires) = exemption.expires().filter(|_| exemption.state == State::Expired) else { return };
    let ago = match time::days_between(expires.start(), subject.occasion.now) {
        0 => "earlier today".into(),
        days => format!("{} ago", count(days, "day")),
    };
    let ask = exemption.text(Field::Owner).map(|owner| format!("ask {owner}; then ")).unwrap_or_default();
    let help = format!("{ask}lift it (`factsd thaw`), or extend it under an open ticket (`factsd freeze`)");
    super::report(
        subject,
        fact,
        exemption,
        Some(Field::Expires),
        &format!("expired on {expires}, {ago}"),
        &help,
    );
}

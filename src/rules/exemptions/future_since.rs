use crate::freeze::judge::exemption::Exemption;
use crate::freeze::judge::judgement::written_at;
use crate::parse::{date, time};
use crate::policy::field::Field;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::FutureSince,
    severity: Severity::Warning,
    needs: Needs::Values,
    what: "An exemption's `since` lies in the future, and it has no `starts`.",
    why: "`since` only gives a freeze's age, so this one blocks the host already",
    example: r#"{"frozen": true, "since": "2099-01-08"}"#,
    remedy: "For a freeze that begins later, write `starts`.",
    checks: &[Check::Exemption(future)],
};

/// A date written east of Greenwich, or by a host whose clock runs fast, is ahead by this much.
const ALLOWANCE: jiff::SignedDuration = jiff::SignedDuration::from_hours(14);

fn future(subject: &mut Subject, exemption: &Exemption) {
    let since =
        exemption.text(Field::Since).and_then(|since| date::earliest(since, subject.policy.date_order));
    // Judged as of an earlier day, every freeze since then would seem to lie ahead.
    let file_time = written_at(exemption.record.source, subject.snapshot);
    let latest =
        [subject.snapshot.observed, file_time].into_iter().flatten().fold(subject.judged_at.now, Ord::max);
    if let Some(since) =
        since.filter(|since| *since > time::after(latest, ALLOWANCE) && exemption.terms.starts.is_none())
    {
        let predicate = format!("is in force now, although its `since` is {}", time::date(since));
        subject.report_freeze(
            exemption,
            Some(Field::Since),
            &predicate,
            "if it should begin then, write `starts` in place of `since`",
        );
    }
}

use crate::freeze::judge::exemption::{AgeFrom, Exemption, State};
use crate::parse::time;
use crate::policy::field::Field;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::StaleFreeze,
    severity: Severity::Error,
    needs: Needs::Values,
    what: "An exemption is older than `max_age`. Its age counts from `starts`, or else from the \
        earliest of `since`, the file's mtime and the first survey that saw it.",
    why: "a freeze this old has most likely been forgotten, and it still blocks changes",
    example: r#"{"frozen": true, "since": "2024-01-15"}"#,
    remedy: "Lift it. If it is still needed, have that approved, and give such hosts a longer `max_age`. \
        A renewal keeps the age.",
    checks: &[Check::Exemption(stale)],
};

fn stale(subject: &mut Subject, exemption: &Exemption) {
    let Some((start, from)) =
        exemption.start.filter(|_| exemption.too_old && exemption.state != State::Expired)
    else {
        return;
    };
    let (evidence, field) = match from {
        AgeFrom::Starts => ("by its own `starts`", Some(Field::Starts)),
        AgeFrom::Since => ("by its own `since`", Some(Field::Since)),
        AgeFrom::InForceSince => ("by its own `in_force_since`", Some(Field::InForceSince)),
        AgeFrom::Mtime => ("by its file's mtime", None),
        AgeFrom::Journal => ("by its host's journal", None),
        AgeFrom::Survey => ("by earlier surveys", None),
    };
    let (age, limit) =
        (time::spell(start.duration_until(subject.judged_at.now)), time::spell(subject.policy.max_age));
    let predicate = format!("is {age} old ({evidence}), and the limit is {limit}");
    subject.report_freeze(
        exemption,
        field,
        &predicate,
        &format!(
            "{}; if it is still needed, have that approved, and raise `max_age` for this host",
            super::way_to_lift(exemption)
        ),
    );
}

use crate::freeze::judge::exemption::Exemption;
use crate::parse::date;
use crate::policy::field::Field;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::IncompleteFreeze,
    severity: Severity::Warning,
    needs: Needs::Values,
    what: "An exemption lacks one of `required_fields` (by default a ticket, a reason and an expiry), \
        its ticket does not match `ticket_pattern`, or its `since` is no date. `TBD` and `n/a` count \
        as missing.",
    why: "nobody can tell who agreed to it, why, or when it may be lifted",
    example: r#"{"frozen": true}"#,
    remedy: "Write it with `factsd freeze`, which fills in every field.",
    checks: &[Check::Exemption(incomplete)],
};

fn incomplete(subject: &mut Subject, exemption: &Exemption) {
    let policy = subject.policy;
    let missing = policy.required_fields.iter().filter(|field| exemption.record.written(**field).is_none());
    let missing: Vec<String> = missing.map(|field| format!("`{}`", field.name())).collect();
    // A blackout is part of a calendar, and has no ticket of its own.
    if !missing.is_empty() && !exemption.record.ends_by_itself {
        let help = format!("add {} beside the flag", missing.join(" and "));
        subject.report_freeze(exemption, None, &format!("has no {}", missing.join(" and no ")), &help);
    }
    if let Some((ticket, pattern)) = exemption.text(Field::Ticket).zip(policy.ticket_pattern.as_ref())
        && !pattern.regex.is_match(ticket)
    {
        let predicate = format!("has a ticket that does not match `{}`", pattern.written);
        subject.report_freeze(
            exemption,
            Some(Field::Ticket),
            &predicate,
            "give the ticket's number as its system writes it",
        );
    }
    if exemption.text(Field::Since).is_some_and(|since| date::parse(since, policy.date_order).is_err()) {
        subject.report_freeze(
            exemption,
            Some(Field::Since),
            "has a `since` that is no clear date",
            "write it as YYYY-MM-DD",
        );
    }
}

use crate::freeze::judge::exemption::Exemption;
use crate::parse::date::Error;
use crate::parse::text::brief;
use crate::policy::field::Field;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::InvalidExpiry,
    severity: Severity::Error,
    needs: Needs::Values,
    what: "An exemption's expiry is not a date, or could be either of two.",
    why: "it can never expire; factsd does not guess, so the freeze counts as stale",
    example: r#"{"frozen": true, "expires": "03/04/2027"}"#,
    remedy: "Write YYYY-MM-DD, or set `date_order` in the policy.",
    checks: &[Check::Exemption(invalid)],
};

fn invalid(subject: &mut Subject, exemption: &Exemption) {
    let Some(Err(error)) = exemption.expiry else { return };
    let (which, help) = match error {
        Error::Ambiguous => {
            ("could be day-first or month-first", "write it as YYYY-MM-DD, or set `date_order` in factsd.yml")
        }
        Error::UnknownZone => ("names no known zone", "name one such as Europe/Berlin"),
        Error::NotADate => ("is not a date", "write it as YYYY-MM-DD"),
    };
    let predicate =
        format!("expires \"{}\", which {which}", brief(exemption.text(Field::Expires).unwrap_or_default()));
    subject.report_freeze(exemption, Some(Field::Expires), &predicate, help);
}

use crate::exemption::Exemption;
use crate::finding::Severity;
use crate::parse::date::Error;
use crate::policy::Field;
use crate::rules::{Check, Needs, Rule, Subject};
use crate::snapshot::Fact;
use crate::text::brief;

pub static RULE: Rule = Rule {
    name: "invalid-expiry",
    severity: Severity::Error,
    needs: Needs::Values,
    what: "An exemption's expiry is not a date, or could be either of two.",
    why: "it can never expire; factsd does not guess, so the freeze counts as stale",
    example: r#"{"frozen": true, "expires": "03/04/2027"}"#,
    remedy: "Write YYYY-MM-DD, or set `date_order` in the policy.",
    checks: &[Check::Exemption(invalid)],
};

fn invalid<'a>(subject: &mut Subject<'a>, fact: &'a Fact, exemption: &'a Exemption) {
    let Some(Err(error)) = exemption.expiry else { return };
    let (which, help) = match error {
        Error::Ambiguous => {
            ("could be day-first or month-first", "write it as YYYY-MM-DD, or set `date_order` in factsd.yml")
        }
        Error::NotADate => ("is not a date", "write it as YYYY-MM-DD"),
    };
    let predicate =
        format!("expires \"{}\", which {which}", brief(exemption.text(Field::Expires).unwrap_or_default()));
    super::report(subject, fact, exemption, Some(Field::Expires), &predicate, help);
}

use crate::freeze::judge::exemption::Exemption;
use crate::parse::text::brief;
use crate::policy::field::Field;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::SelfApproved,
    severity: Severity::Warning,
    needs: Needs::Values,
    what: "A freeze's approver is its owner, or a user who wrote or extended it by the host's journal. Letter case \
        does not count.",
    why: "nobody else has agreed to the exemption",
    example: r#"{"frozen": true, "owner": "storage", "approver": "Storage"}"#,
    remedy: "Have someone else approve it, and name them with `factsd freeze --approver`.",
    checks: &[Check::Exemption(self_approved)],
};

fn self_approved(subject: &mut Subject, exemption: &Exemption) {
    if let Some(predicate) = fault(exemption) {
        let help = "have someone else approve it, and name them as its `approver`";
        subject.report_freeze(exemption, Some(Field::Approver), &predicate, help);
    }
}

pub(super) fn fault(exemption: &Exemption) -> Option<String> {
    let approver = exemption.text(Field::Approver)?;
    let is_the_approver = |name: &str| is_same_person(name, approver);
    let role = if exemption.text(Field::Owner).is_some_and(is_the_approver) {
        "its own owner"
    } else if exemption.written_by.iter().any(|user| is_the_approver(user)) {
        "the user who wrote it"
    } else {
        return None;
    };
    Some(format!("is approved by {role}, {}", brief(approver)))
}

/// One name may be the other's e-mail address.
fn is_same_person(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|name| name.trim().trim_start_matches('@').to_lowercase());
    let is_address_of =
        |address: &str, name: &str| address.split_once('@').is_some_and(|(user, _)| user == name);
    one == other || is_address_of(&one, &other) || is_address_of(&other, &one)
}

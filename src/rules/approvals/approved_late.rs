use crate::freeze::judge::exemption::Exemption;
use crate::freeze::judge::ticket::{Detail, TicketState};
use crate::policy::field::Field;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::ApprovedLate,
    severity: Severity::Warning,
    needs: Needs::TicketsWith(Detail::ApprovalTime),
    what: "A freeze began under its ticket before that ticket was approved. A time with no zone in a table may be \
        14 hours ahead, so it counts only if it is later than that.",
    why: "the host was exempt before anybody had agreed to it",
    example: "CHG0004417,Implement,Approved,2026-11-20 09:30:00",
    remedy: "Review why. Once that is done, `ignore` it in the policy.",
    checks: &[Check::Exemption(approved_late)],
};

fn approved_late(subject: &mut Subject, exemption: &Exemption) {
    if let Some(predicate) = fault(exemption) {
        let help = "review why it began without approval, and then `ignore` it in the policy";
        subject.report_freeze(exemption, Some(Field::Ticket), &predicate, help);
    }
}

pub(super) fn fault(exemption: &Exemption) -> Option<String> {
    let ticket = exemption.ticket.as_ref().filter(|ticket| ticket.state != TicketState::Unapproved)?;
    let (approved, began) = (ticket.approved?, exemption.began_by?);
    (approved.earliest > began)
        .then(|| format!("had begun by {began}, and its ticket was approved only on {}", approved.at))
}

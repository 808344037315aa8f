use crate::freeze::judge::exemption::Exemption;
use crate::freeze::judge::ticket::{Ticket, TicketState};
use crate::policy::field::Field;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::TicketUnknown,
    severity: Severity::Warning,
    needs: Needs::Tickets,
    what: "An exemption's ticket is in none of the exports, or has a state that is not known to be open \
        or closed.",
    why: "an export can be partial, so the ticket may be open, closed or made up",
    example: r#"{"frozen": true, "ticket": "CHG9999999"}"#,
    remedy: "Correct the number, or export more tickets.",
    checks: &[Check::Exemption(unknown)],
};

fn unknown(subject: &mut Subject, exemption: &Exemption) {
    let (predicate, help) = match &exemption.ticket {
        Some(Ticket { state: TicketState::Absent, .. }) => {
            ("names a ticket that is in no export".into(), "correct the number, or export more tickets")
        }
        Some(Ticket { state: TicketState::Unclear, label: Some(label), .. }) => (
            format!("has a ticket in the state \"{label}\", which may be open or closed"),
            "export the status category too, or list the state under `ticket_states` in the policy",
        ),
        _ => return,
    };
    subject.report_freeze(exemption, Some(Field::Ticket), &predicate, help);
}

use crate::freeze::judge::exemption::Exemption;
use crate::freeze::judge::ticket::{Ticket, TicketState};
use crate::history::holds::JudgedHold;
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
    checks: &[Check::Exemption(of_a_freeze), Check::Hold(of_a_hold)],
};

fn of_a_freeze(subject: &mut Subject, exemption: &Exemption) {
    if let Some((predicate, help)) = doubt_about(exemption.ticket.as_ref()) {
        subject.report_freeze(exemption, Some(Field::Ticket), &predicate, help);
    }
}

fn of_a_hold(subject: &mut Subject, hold: &JudgedHold) {
    if let Some((predicate, help)) = doubt_about(hold.exported.as_ref()) {
        subject.report_hold(hold, &predicate, help);
    }
}

/// What to say of the exemption, and how to mend it.
fn doubt_about(ticket: Option<&Ticket>) -> Option<(String, &'static str)> {
    Some(match ticket {
        Some(Ticket { state: TicketState::Absent, .. }) => {
            ("names a ticket that is in no export".into(), "correct the number, or export more tickets")
        }
        Some(Ticket { state: TicketState::Unclear, label: Some(label), .. }) => (
            format!("has a ticket in the state \"{label}\", which may be open or closed"),
            "export the status category too, or list the state under `ticket_states` in the policy",
        ),
        _ => return None,
    })
}

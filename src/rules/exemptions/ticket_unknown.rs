use crate::exemption::Exemption;
use crate::exemption::ticket::TicketState;
use crate::finding::Severity;
use crate::policy::Field;
use crate::rules::{Check, Needs, Rule, Subject};
use crate::snapshot::Fact;

pub static RULE: Rule = Rule {
    name: "ticket-unknown",
    severity: Severity::Warning,
    needs: Needs::Tickets,
    what: "An exemption's ticket is in none of the exports, or has a state that is not known to be open \
        or closed.",
    why: "an export can be partial, so the ticket may be open, closed or made up",
    example: r#"{"frozen": true, "ticket": "CHG9999999"}"#,
    remedy: "Correct the number, or export more tickets.",
    checks: &[Check::Exemption(unknown)],
};

fn unknown<'a>(subject: &mut Subject<'a>, fact: &'a Fact, exemption: &'a Exemption) {
    let (predicate, help) = match &exemption.ticket_state {
        Some(TicketState::Absent) => {
            ("names a ticket that is in no export".into(), "correct the number, or export more tickets")
        }
        Some(TicketState::Unclear(label)) => (
            format!("has a ticket in the state \"{label}\", which may be open or closed"),
            "export the status category too, or a state of `open` or `closed`",
        ),
        _ => return,
    };
    super::report(subject, fact, exemption, Some(Field::Ticket), &predicate, help);
}

use crate::exemption::Exemption;
use crate::exemption::ticket::TicketState;
use crate::finding::Severity;
use crate::policy::Field;
use crate::rules::{Check, Needs, Rule, Subject};
use crate::snapshot::Fact;

pub static RULE: Rule = Rule {
    name: "ticket-closed",
    severity: Severity::Error,
    needs: Needs::Tickets,
    what: "An exemption's ticket is closed, done or cancelled in the export given with `--tickets`.",
    why: "the change is over, and the host still goes unpatched",
    example: "CHG0004417,Closed",
    remedy: "Lift it, or move it to an open ticket.",
    checks: &[Check::Exemption(closed)],
};

fn closed<'a>(subject: &mut Subject<'a>, fact: &'a Fact, exemption: &'a Exemption) {
    if let Some(TicketState::Closed(label)) = &exemption.ticket_state {
        let help = "lift it (`factsd thaw`), or move it to an open ticket (`factsd freeze`)";
        super::report(
            subject,
            fact,
            exemption,
            Some(Field::Ticket),
            &format!("has outlived its ticket, which is {label}"),
            help,
        );
    }
}

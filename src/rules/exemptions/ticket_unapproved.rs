use crate::freeze::judge::exemption::Exemption;
use crate::freeze::judge::ticket::{Ticket, TicketState};
use crate::policy::field::Field;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::TicketUnapproved,
    severity: Severity::Error,
    needs: Needs::Tickets,
    what: "An exemption's ticket is rejected, is a draft, or still waits for its approval.",
    why: "the freeze blocks changes, and nobody has agreed to that",
    example: "CHG0005009,New,Rejected",
    remedy: "Have the ticket approved, or lift the freeze.",
    checks: &[Check::Exemption(unapproved)],
};

fn unapproved(subject: &mut Subject, exemption: &Exemption) {
    if let Some(Ticket { state: TicketState::Unapproved, label: Some(label), .. }) = &exemption.ticket {
        let predicate = format!("has a ticket that is not approved ({label})");
        let help = format!("have the ticket approved, or {}", super::way_to_lift(exemption));
        subject.report_freeze(exemption, Some(Field::Ticket), &predicate, &help);
    }
}

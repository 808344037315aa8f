use crate::freeze::judge::ticket::{Ticket, TicketState};
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject, TicketUser};

pub static RULE: Rule = Rule {
    name: RuleName::TicketUnapproved,
    severity: Severity::Error,
    needs: Needs::Tickets,
    what: "The ticket of an exemption or an override is rejected, is a draft, or still waits for its approval.",
    why: "it blocks changes or lets them through, and nobody has agreed to that",
    example: "CHG0005009,New,Rejected",
    remedy: "Have the ticket approved, or lift the freeze.",
    checks: &[Check::Ticket(unapproved)],
};

fn unapproved(subject: &mut Subject, user: TicketUser, ticket: &Ticket) {
    if let Ticket { state: TicketState::Unapproved, label: Some(label), .. } = ticket {
        let help = format!("have the ticket approved, or {}", super::way_to_end(user));
        subject.report_ticket(user, &format!("has a ticket that is not approved ({label})"), &help);
    }
}

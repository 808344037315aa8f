use crate::freeze::judge::ticket::{Ticket, TicketState};
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject, TicketUser};

pub static RULE: Rule = Rule {
    name: RuleName::TicketClosed,
    severity: Severity::Error,
    needs: Needs::Tickets,
    what: "The ticket of an exemption or an override is closed, done or cancelled in the export given with `--tickets`.",
    why: "the change is over, and the freeze still blocks others",
    example: "CHG0004417,Closed",
    remedy: "Lift it, or move it to an open ticket.",
    checks: &[Check::Ticket(closed)],
};

fn closed(subject: &mut Subject, user: TicketUser, ticket: &Ticket) {
    let Ticket { state: TicketState::Closed, label: Some(label), .. } = ticket else { return };
    let other_way = match user {
        TicketUser::Freeze(_) => "move it to an open ticket (`factsd freeze --replaces`)",
        TicketUser::Override(_) => "begin it anew under an open ticket",
    };
    let help = format!("{}, or {other_way}", super::way_to_end(user));
    subject.report_ticket(user, &format!("has outlived its ticket, which is {label}"), &help);
}

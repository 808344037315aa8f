use crate::freeze::judge::exemption::Exemption;
use crate::freeze::judge::ticket::{Ticket, TicketState};
use crate::policy::field::Field;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::TicketClosed,
    severity: Severity::Error,
    needs: Needs::Tickets,
    what: "An exemption's ticket is closed, done or cancelled in the export given with `--tickets`.",
    why: "the change is over, and the freeze still blocks others",
    example: "CHG0004417,Closed",
    remedy: "Lift it, or move it to an open ticket.",
    checks: &[Check::Exemption(closed)],
};

fn closed(subject: &mut Subject, exemption: &Exemption) {
    if let Some(Ticket { state: TicketState::Closed, label: Some(label), .. }) = &exemption.ticket {
        let help = &format!(
            "{}, or move it to an open ticket (`factsd freeze --replaces`)",
            super::way_to_lift(exemption)
        );
        subject.report_freeze(
            exemption,
            Some(Field::Ticket),
            &format!("has outlived its ticket, which is {label}"),
            help,
        );
    }
}

use crate::freeze::judge::ticket::{Ticket, TicketState};
use crate::history::holds::JudgedHold;
use crate::parse::text::brief;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject, TicketUser};

pub static RULE: Rule = Rule {
    name: RuleName::TicketUnknown,
    severity: Severity::Warning,
    needs: Needs::Tickets,
    what: "The ticket of an exemption or an override is in none of the exports, or has a state that is not known to be open \
        or closed.",
    why: "an export can be partial, so the ticket may be open, closed or made up",
    example: r#"{"frozen": true, "ticket": "CHG9999999"}"#,
    remedy: "Correct the number, export more tickets, or list the state under `ticket_states` in the policy.",
    checks: &[Check::Ticket(of_a_freeze_or_override), Check::Hold(of_a_hold)],
};

fn of_a_freeze_or_override(subject: &mut Subject, user: TicketUser, ticket: &Ticket) {
    if let Some((predicate, help)) = doubt_about(ticket) {
        subject.report_ticket(user, &predicate, &help);
    }
}

fn of_a_hold(subject: &mut Subject, hold: &JudgedHold) {
    if let Some((predicate, help)) = hold.exported.as_ref().and_then(doubt_about) {
        subject.report_hold(hold, &predicate, &help);
    }
}

/// What to say of whatever names the ticket, and how to mend it.
fn doubt_about(ticket: &Ticket) -> Option<(String, String)> {
    let (predicate, help) = match (ticket.state, ticket.label.as_deref()) {
        (TicketState::Absent, _) => {
            ("names a ticket that is in no export", "correct the number, or export more tickets")
        }
        (TicketState::Unclear, None) => (
            "has a ticket whose row has more cells than titles",
            "save the export with quotes around each text",
        ),
        (TicketState::Unclear, Some("")) => ("has a ticket with no state", "fill in its state in the export"),
        (TicketState::Unclear, Some(label)) => {
            let line = format!("ticket_states: {{open: [{}]}}", serde_json::json!(label));
            return Some((
                format!("has a ticket in the state \"{}\", which factsd does not know", brief(label)),
                format!(
                    "add `{line}` to the policy, with `closed` or `unapproved` for `open` if it means that"
                ),
            ));
        }
        _ => return None,
    };
    Some((predicate.into(), help.into()))
}

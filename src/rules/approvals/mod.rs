//! Whether someone else has agreed to each freeze and override, and still does.

pub mod approved_late;
pub mod self_approved;
pub mod ticket_closed;
pub mod ticket_ends_earlier;
pub mod ticket_unapproved;
pub mod ticket_unknown;
pub mod ticket_wrong_host;

use super::exemptions::way_to_lift;
use super::rule::{Rule, TicketUser};
use crate::freeze::judge::exemption::Exemption;
use crate::freeze::judge::ticket::TicketState;
use crate::policy::rule_name::RuleName;

/// For a history, since findings are only about the freezes that still stand.
pub fn faults_of(freeze: &Exemption) -> Vec<RuleName> {
    let faults = [
        (RuleName::SelfApproved, self_approved::fault(freeze).is_some()),
        (RuleName::ApprovedLate, approved_late::fault(freeze).is_some()),
        (
            RuleName::TicketUnapproved,
            freeze.ticket.as_ref().is_some_and(|ticket| ticket.state == TicketState::Unapproved),
        ),
    ];
    faults.into_iter().filter_map(|(rule, has_it)| has_it.then_some(rule)).collect()
}

fn way_to_end(user: TicketUser) -> String {
    match user {
        TicketUser::Freeze(exemption) => way_to_lift(exemption),
        TicketUser::Override(_) => "end it on the host (`factsd override --end`)".into(),
    }
}

pub static RULES: &[&Rule] = &[
    &ticket_closed::RULE,
    &ticket_unapproved::RULE,
    &ticket_unknown::RULE,
    &ticket_ends_earlier::RULE,
    &ticket_wrong_host::RULE,
    &self_approved::RULE,
    &approved_late::RULE,
];

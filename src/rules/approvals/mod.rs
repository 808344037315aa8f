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

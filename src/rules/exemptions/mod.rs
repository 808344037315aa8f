//! Freezes: whether each is whole, current and still wanted.

pub mod expired_freeze;
pub mod expiring_freeze;
pub mod freeze_too_long;
pub mod future_since;
pub mod incomplete_freeze;
pub mod invalid_expiry;
pub mod never_clear;
pub mod outdated_host_policy;
pub mod overridden_freeze;
pub mod possible_mark;
pub mod renewed_freeze;
pub mod stale_freeze;
pub mod unclear_flag;

use crate::freeze::judge::exemption::Exemption;
use crate::freeze::recognise::record::Source;
use crate::parse::text::{brief, shell_word};
use crate::policy::field::Field;

/// How to lift this freeze and no other.
pub(super) fn way_to_lift(exemption: &Exemption) -> String {
    match (exemption.record.source, exemption.text(Field::Ticket)) {
        (Source::Inventory | Source::Calendar, _) => "remove it from the inventory".into(),
        (Source::Host(_), Some(ticket)) => {
            format!("lift it on the host (`factsd thaw --ticket {}`)", shell_word(&brief(ticket)))
        }
        (Source::Host(_), None) => "lift it on the host (`factsd thaw`)".into(),
    }
}

pub static RULES: &[&super::rule::Rule] = &[
    &expired_freeze::RULE,
    &stale_freeze::RULE,
    &renewed_freeze::RULE,
    &freeze_too_long::RULE,
    &never_clear::RULE,
    &incomplete_freeze::RULE,
    &invalid_expiry::RULE,
    &unclear_flag::RULE,
    &possible_mark::RULE,
    &future_since::RULE,
    &overridden_freeze::RULE,
    &outdated_host_policy::RULE,
    &expiring_freeze::RULE,
];

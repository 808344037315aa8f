//! Freezes: whether each is whole, current and still wanted.

pub mod expired_freeze;
pub mod expiring_freeze;
pub mod freeze_too_long;
pub mod incomplete_freeze;
pub mod invalid_expiry;
pub mod stale_freeze;
pub mod ticket_closed;
pub mod ticket_unknown;
pub mod unclear_flag;

pub static RULES: &[&super::rule::Rule] = &[
    &expired_freeze::RULE,
    &stale_freeze::RULE,
    &freeze_too_long::RULE,
    &incomplete_freeze::RULE,
    &invalid_expiry::RULE,
    &unclear_flag::RULE,
    &expiring_freeze::RULE,
    &ticket_closed::RULE,
    &ticket_unknown::RULE,
];

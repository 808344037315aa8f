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

pub static RULES: &[&super::Rule] = &[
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

use super::Subject;
use crate::exemption::Exemption;
use crate::policy::Field;
use crate::snapshot::Fact;

/// Reports `predicate` of the exemption, at the field if it has it, else at its flag.
fn report<'a>(
    subject: &mut Subject<'a>,
    fact: &'a Fact,
    exemption: &Exemption,
    field: Option<Field>,
    predicate: &str,
    help: &str,
) {
    let span =
        field.and_then(|field| exemption.written(field)).map_or(exemption.flag_span, |written| written.span);
    subject.report(fact, format!("{} {predicate}", exemption.title()), help).key(&exemption.key).at(span);
}

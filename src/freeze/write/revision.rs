//! What a freeze keeps of the records before it, which is its age, and what it does not, such as an approval.

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::stored_freeze::StoredFreeze;
use super::terms::TypedTerms;
use crate::freeze::judge::exemption::Exemption;
use crate::parse::date;
use crate::policy::field::Field;
use crate::policy::settings::Policy;

pub struct Revised<'a> {
    pub stored: StoredFreeze<'a>,
    pub kept_its_expiry: bool,
    pub warnings: Vec<String>,
}

/// `earlier` has the ticket's own record, if there is one, and then those that it replaces.
pub fn revise<'a>(
    ticket: &str,
    terms: &TypedTerms,
    earlier: &[StoredFreeze<'a>],
    policy: &'a Policy,
    now: Timestamp,
) -> Result<Revised<'a>> {
    let before = earlier.first().cloned().unwrap_or_else(|| StoredFreeze::empty(policy));
    let is_extension = !earlier.is_empty() && before.has_ticket(ticket);
    let mut stored = before.clone();
    if !is_extension {
        stored.set_applied_length(None);
    }
    if !is_extension && !earlier.is_empty() {
        stored.set_text(Field::RenewedAt, now);
    }
    stored.set_flag(true);
    stored.set_text(Field::Ticket, ticket);
    terms.write_people_and_reason(&mut stored)?;
    let olds: Vec<Exemption> = earlier.iter().map(|old| old.judge(now)).collect();
    keep_since(&mut stored, &olds, policy, now);
    terms.write_limits(&mut stored, policy)?;
    keep_age_past_starts(&mut stored, &olds, now);

    let kept_its_expiry = is_extension
        && stored.judge_without_expiry(now).terms.starts == olds[0].terms.starts
        && terms.is_applied_to(&before, policy, now);
    if !kept_its_expiry {
        terms.write_expiry(&mut stored, policy, now)?;
    }

    let freeze = stored.judge(now);
    refuse_if_never_in_force(&freeze, policy, now)?;
    let mut warnings: Vec<String> = olds.iter().flat_map(|old| weakenings(old, &freeze)).collect();
    if let Some(approver) = before.text(Field::Approver).filter(|_| terms.approver.is_none())
        && (!is_extension || goes_beyond(&freeze, &olds[0]))
    {
        stored.set(Field::Approver, None);
        warnings.push(format!(
            "{approver} approved the earlier terms; give `approver` if these are approved too"
        ));
    }
    if let Some(expires) = freeze.expires().filter(|expires| kept_its_expiry && expires.end() < now) {
        warnings.push(format!("the freeze expired on {expires}; lift it, or extend it with `until`"));
    }
    Ok(Revised { stored, kept_its_expiry, warnings })
}

fn keep_since(stored: &mut StoredFreeze, olds: &[Exemption], policy: &Policy, now: Timestamp) {
    let since_of = |freeze: &Exemption| date::earliest(freeze.text(Field::Since)?, policy.date_order);
    let since =
        olds.iter().flat_map(|old| [since_of(old), age_counts_from(old)]).flatten().fold(now, Timestamp::min);
    let own = stored.judge(now).text(Field::Since).map(|since| date::parse(since, policy.date_order));
    match own {
        Some(Ok(own)) if own.start() == since => stored.set_text(Field::Since, own.as_beginning()),
        _ => stored.set_text(Field::Since, since),
    }
}

/// Age counts from `starts`, so a later one would make a freeze that has begun young again.
fn keep_age_past_starts(stored: &mut StoredFreeze, olds: &[Exemption], now: Timestamp) {
    let began = olds.iter().filter_map(age_counts_from).filter(|start| *start <= now).min();
    if let Some(began) = began.filter(|began| {
        age_counts_from(&stored.judge_without_expiry(now)).is_some_and(|start| start > *began)
    }) {
        stored.set_text(Field::InForceSince, began);
    }
}

fn age_counts_from(freeze: &Exemption) -> Option<Timestamp> {
    freeze.start.map(|(start, _)| start)
}

fn refuse_if_never_in_force(freeze: &Exemption, policy: &Policy, now: Timestamp) -> Result<()> {
    let starts = freeze.text(Field::Starts).and_then(|starts| date::parse(starts, policy.date_order).ok());
    if let Some((starts, expires)) =
        starts.zip(freeze.expires()).filter(|(starts, expires)| starts.start() > expires.end())
    {
        bail!("the freeze would end on {expires}, before it starts on {}", starts.as_beginning());
    }
    if !freeze.terms.are_ever_in_force(now) {
        bail!("the freeze would never be in force, because `except` leaves nothing of it");
    }
    Ok(())
}

/// Whether the new terms may block at a time, or an action, that the old ones did not.
fn goes_beyond(new: &Exemption, old: &Exemption) -> bool {
    let end = |freeze: &Exemption| freeze.expires().map(date::Moment::end);
    let ends_later = old.expiry.is_some() && end(new) > end(old);
    let is_loosened = |field: Field| old.text(field).is_some_and(|limit| new.text(field) != Some(limit));
    ends_later || Field::ALL.into_iter().filter(|field| field.narrows()).any(is_loosened)
}

/// What the new terms let through that the old ones did not.
fn weakenings(old: &Exemption, new: &Exemption) -> Vec<String> {
    let name = old.text(Field::Ticket).unwrap_or("no ticket");
    let mut warnings = Vec::new();
    if let Some((old, _)) = old.expires().zip(new.expires()).filter(|(old, new)| old.end() > new.end()) {
        warnings.push(format!("this shortens the freeze under {name}, which ran until {old}"));
    }
    if old.expiry.is_none() {
        warnings.push(format!("the freeze under {name} had no expiry, and now has one"));
    }
    // A freeze that is replaced holds until its renewal starts.
    let is_replaced = old.text(Field::Ticket) != new.text(Field::Ticket);
    for field in
        Field::ALL.into_iter().filter(|field| field.narrows() && !(is_replaced && *field == Field::Starts))
    {
        if let Some(term) = new.text(field).filter(|term| old.text(field) != Some(term)) {
            warnings.push(format!("the freeze under {name} is now narrowed to `{}: {term}`", field.name()));
        }
    }
    warnings
}

//! Turns the terms that were typed into the terms of one record.

use anyhow::{Context, Result, anyhow, bail};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::ages::SLACK;
use super::stored_freeze::StoredFreeze;
use crate::freeze::judge::exemption::Exemption;
use crate::freeze::judge::terms;
use crate::parse::date::{self, Moment};
use crate::parse::value::Node;
use crate::parse::{quantity, time, window, zone};
use crate::policy::action::Action;
use crate::policy::field::Field;
use crate::policy::settings::Policy;
use crate::sys::accounts;

/// A term that is not given stays as it is, and one that is empty is removed.
pub struct TypedTerms {
    pub end: End,
    pub reason: Option<String>,
    pub owner: Option<String>,
    pub approver: Option<String>,
    pub starts: Option<String>,
    pub only: Option<Vec<String>>,
    pub during: Option<Vec<String>>,
    pub except: Option<Vec<String>>,
}

pub enum End {
    Until(String),
    /// A length from now, as the command takes it.
    After(String),
    /// A length that counts from the first time that it is given, since a play may run every day.
    OnceAfter(String),
}

impl End {
    pub fn of(until: Option<String>, length: Option<String>, kind: fn(String) -> Self) -> Result<Self> {
        match (until, length) {
            (Some(until), None) => Ok(Self::Until(until)),
            (None, Some(length)) => Ok(kind(length)),
            _ => bail!("a freeze needs exactly one of `for` and `until`"),
        }
    }
}

impl TypedTerms {
    pub(super) fn write_people_and_reason(&self, freeze: &mut StoredFreeze) -> Result<()> {
        let reason = self.reason.clone().or_else(|| freeze.text(Field::Reason));
        let owner = self.owner.clone().or_else(|| freeze.text(Field::Owner));
        freeze.set_text(Field::Reason, reason.context("a new freeze needs a `reason`")?);
        freeze.set_text(Field::Owner, owner.unwrap_or_else(accounts::caller));
        if let Some(approver) = &self.approver {
            freeze.set(Field::Approver, (!approver.is_empty()).then(|| Node::text(approver)));
        }
        Ok(())
    }

    pub(super) fn write_limits(&self, freeze: &mut StoredFreeze, policy: &Policy) -> Result<()> {
        match self.starts.as_deref() {
            None => {}
            Some("") => freeze.set(Field::Starts, None),
            Some(text) => {
                let starts = terms::beginning(text, policy.date_order)
                    .map_err(|why| anyhow!("bad `starts`: {why}"))?;
                freeze.set_text(Field::Starts, spelling(text, starts, freeze));
            }
        }
        if let Some(given) = &self.only {
            let actions = Action::read_list(&given.join(",")).map_err(|why| anyhow!("bad `only`: {why}"))?;
            freeze.set(Field::Only, (!actions.is_empty()).then(|| json!(actions).into()));
        }
        for (field, given) in [(Field::During, &self.during), (Field::Except, &self.except)] {
            let Some(given) = given.as_ref().map(|windows| windows.join(";")) else { continue };
            window::parse_all(&given).map_err(|why| anyhow!("bad `{}`: {why}", field.name()))?;
            let value = match window::each(&given).collect::<Vec<_>>()[..] {
                [] => None,
                [one] => Some(Node::text(one)),
                ref several => Some(json!(several).into()),
            };
            freeze.set(field, value);
        }
        Ok(())
    }

    /// Whether the record's expiry is what this length gave when the module first applied it.
    pub(super) fn is_applied_to(&self, stored: &StoredFreeze, policy: &Policy, now: Timestamp) -> bool {
        let End::OnceAfter(length) = &self.end else { return false };
        let freeze = stored.judge(now);
        let (Ok(length), Some(expires)) = (quantity::duration(length), freeze.expires()) else {
            return false;
        };
        if let Some(applied) = stored.applied_length() {
            return quantity::duration(applied) == Ok(length);
        }
        // The command does not note its length, but its dates may show it.
        let since = freeze.text(Field::Since).and_then(|since| date::earliest(since, policy.date_order));
        since.is_some_and(|since| is_near(expires, end_of(length, &freeze, since)))
    }

    pub(super) fn write_expiry(
        &self,
        stored: &mut StoredFreeze,
        policy: &Policy,
        now: Timestamp,
    ) -> Result<()> {
        let (old, freeze) = (stored.judge(now).expires(), stored.judge_without_expiry(now));
        let text = match &self.end {
            End::Until(until) => {
                let expires = date::parse(until, policy.date_order).ok();
                let expires =
                    expires.with_context(|| format!("`{until}` is not a clear date; write YYYY-MM-DD"))?;
                spelling(until, expires, stored)
            }
            End::After(length) | End::OnceAfter(length) => {
                let expires = end_of(quantity::duration(length).map_err(anyhow::Error::msg)?, &freeze, now);
                // A length of hours gives a new instant each second, and a rerun must not count as a change.
                let old = old.filter(|old| matches!(old, Moment::Instant(_)) && is_near(*old, expires));
                old.unwrap_or(expires).to_string()
            }
        };
        stored.set_text(Field::Expires, text);
        if let End::OnceAfter(length) = &self.end {
            stored.set_applied_length(Some(length));
        }
        Ok(())
    }
}

/// A length counts from when the freeze comes into force. Whole days run to the end of a day.
fn end_of(length: SignedDuration, freeze: &Exemption, given_at: Timestamp) -> Moment {
    let from = freeze.terms.starts.map_or(given_at, |starts| starts.start().max(given_at));
    let end = time::after(from, length);
    if length.as_secs() % time::DAY != 0 {
        return Moment::Instant(end);
    }
    // The day will be read in the record's zone.
    let offset = freeze.text(Field::Timezone).and_then(zone::named).map(|zone| zone.to_offset(end).seconds());
    Moment::day_of(time::from_second(end.as_second() + i64::from(offset.unwrap_or(0))))
}

fn is_near(one: Moment, other: Moment) -> bool {
    one.end().duration_until(other.end()).abs() < SLACK
}

/// A time of day stays as it was typed where the record's `timezone` decides which instant it is.
fn spelling(typed: &str, read: Moment, freeze: &StoredFreeze) -> String {
    let is_zoned = freeze.text(Field::Timezone).is_some() && matches!(read, Moment::Instant(_));
    if is_zoned { typed.trim().into() } else { read.to_string() }
}

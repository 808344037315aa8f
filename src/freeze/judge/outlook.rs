//! When the freezes next let a change through, if nobody does anything.

use std::ops::Deref;
use std::sync::OnceLock;

use jiff::{SignedDuration, Timestamp};

use super::exemption::{Exemption, State};
use super::handover::TakenOver;
use crate::parse::time;
use crate::policy::action::Action;

pub const DAYS_AHEAD: i64 = 400;

/// A policy's calendar, judged at one time. Every host under that policy shares it.
#[derive(Debug, Default)]
pub struct Calendar {
    entries: Vec<Exemption>,
    never_clear: OnceLock<Vec<Action>>,
}

/// None if that is more than `DAYS_AHEAD` away. With no actions, it is about every change.
pub fn next_clear<'a>(
    freezes: impl Iterator<Item = &'a Exemption> + Clone,
    actions: &[Action],
    now: Timestamp,
) -> Option<Timestamp> {
    let horizon = time::after(now, SignedDuration::from_hours(DAYS_AHEAD * 24));
    let renewals = TakenOver::by(freezes.clone(), horizon);
    let in_the_way = freezes.filter(|freeze| Action::overlap(&freeze.terms.only, actions));
    let in_the_way: Vec<_> = in_the_way.map(|freeze| (freeze, renewals.time_for(freeze))).collect();
    let mut time = now;
    loop {
        let blocking =
            in_the_way.iter().filter_map(|(freeze, taken_over)| blocks_until(freeze, *taken_over, time));
        match blocking.max() {
            None => return Some(time),
            Some(until) if until <= horizon && until > time => time = until,
            Some(_) => return None,
        }
    }
}

/// None unless it blocks at that time. It then does so at least until the instant that is returned.
fn blocks_until(freeze: &Exemption, taken_over: Option<Timestamp>, time: Timestamp) -> Option<Timestamp> {
    let expired_from = freeze.expires().map(|expires| time::from_second(expires.end().as_second() + 1));
    let end = taken_over.into_iter().chain(expired_from.filter(|_| freeze.record.ends_by_itself)).min();
    let end = end.unwrap_or(Timestamp::MAX);
    if end <= time {
        None
    } else if freeze.expiry.is_some_and(|expiry| expiry.is_err())
        || expired_from.is_some_and(|from| from <= time)
    {
        // A freeze that has expired blocks until it is lifted, whatever its windows.
        Some(end)
    } else {
        freeze.terms.is_in_force(time).then(|| freeze.terms.next_edge(time).map_or(end, |edge| edge.min(end)))
    }
}

impl Calendar {
    pub fn of(entries: Vec<Exemption>) -> Self {
        Self { entries, never_clear: OnceLock::new() }
    }

    /// The actions for which it leaves no clear instant, from now or from the start of some later entry.
    pub fn never_clear(&self, now: Timestamp) -> &[Action] {
        self.never_clear.get_or_init(|| {
            // An entry is stale only if it cannot be read, and that has a finding of its own.
            let readable = self.entries.iter().filter(|entry| entry.state != State::Stale);
            let starts = readable.clone().filter_map(|entry| Some(entry.terms.starts?.start()));
            let times: Vec<Timestamp> = starts.filter(|start| *start > now).chain([now]).collect();
            let is_never_clear = |action: &Action| {
                times.iter().any(|time| next_clear(readable.clone(), &[*action], *time).is_none())
            };
            [Action::Packages, Action::Reboot, Action::Other].into_iter().filter(is_never_clear).collect()
        })
    }
}

impl Deref for Calendar {
    type Target = [Exemption];

    fn deref(&self) -> &[Exemption] {
        &self.entries
    }
}

//! The changes to a host's freezes.

use jiff::Timestamp;

use super::change::{ChangeKind, HostChanges};
use crate::freeze::judge::exemption::{Exemption, State};
use crate::freeze::recognise::record::Source;
use crate::history::observation::Observation;
use crate::history::pairing::{Identity, Pairing};
use crate::policy::field::Field;

impl HostChanges<'_> {
    pub(super) fn freezes(&mut self, old: &Observation, new: &Observation) {
        let earlier = &old.judgement.exemptions;
        let pairing = Pairing::of(earlier.iter().map(Identity::of), &new.judgement.exemptions);
        for gone in pairing.gone.iter().map(|index| &earlier[*index]) {
            let was = format!("was {}", terms(gone));
            if may_hide(new, gone) {
                self.push_freeze(ChangeKind::FreezeUnknown, gone, was);
            } else {
                self.push_freeze(ChangeKind::FreezeLifted, gone, was);
                self.reported_before.add_whole(gone);
            }
        }
        for (after, index) in new.judgement.exemptions.iter().zip(pairing.earlier) {
            match index {
                Some(index) => self.freeze(&earlier[index], after),
                None if may_hide(old, after) => self.first_seen_freeze(after),
                None => {
                    self.push_freeze(ChangeKind::FreezeStarted, after, terms(after));
                    self.reported_after.add_whole(after);
                }
            }
        }
    }

    /// `hidden` were out of sight at the older time.
    pub(super) fn lifted_out_of_sight(&mut self, hidden: &[Exemption], new: &Observation) {
        let gone = Pairing::of(hidden.iter().map(Identity::of), &new.judgement.exemptions).gone;
        for gone in gone.iter().map(|index| &hidden[*index]).filter(|_| new.judgement.problems.is_empty()) {
            self.push_freeze(ChangeKind::FreezeLifted, gone, format!("was {}", terms(gone)));
        }
    }

    pub(super) fn overrides(&mut self, old: &Observation, new: &Observation) {
        let Some(lasting) = &new.judgement.overriding else { return };
        if old.judgement.overriding.as_ref().is_none_or(|earlier| earlier.since != lasting.since) {
            self.push(ChangeKind::OverrideStarted, "", lasting.describe());
        }
    }

    pub(super) fn first_seen_freeze(&mut self, exemption: &Exemption) {
        self.push_freeze(ChangeKind::FreezeSeen, exemption, terms(exemption));
    }

    fn freeze(&mut self, before: &Exemption, after: &Exemption) {
        let mut reported = Vec::new();
        let end = |exemption: &Exemption| exemption.expires().map_or(Timestamp::MAX, |expires| expires.end());
        if end(before) != end(after) {
            let change = if end(after) > end(before) {
                ChangeKind::FreezeExtended
            } else {
                ChangeKind::FreezeShortened
            };
            self.push_freeze(change, after, format!("{} to {}", expiry(before), expiry(after)));
            reported.push(Field::Expires);
        }
        if before.text(Field::Ticket) != after.text(Field::Ticket) {
            self.push_freeze(
                ChangeKind::TicketChanged,
                after,
                format!("{} to {}", before.title(), after.title()),
            );
            reported.extend(Field::ALL);
        }
        if before.limits() != after.limits() {
            self.push_freeze(
                ChangeKind::FreezeRescoped,
                after,
                format!("{} to {}", limits(before), limits(after)),
            );
            reported.extend(Field::ALL.into_iter().filter(|field| field.narrows()));
        }
        // A freeze that has only moved, as it does when the one before it is lifted, has not changed.
        if before.key() != after.key() && !self.reported_before.flags.is_empty() {
            self.reported_before.add_whole(before);
            self.reported_after.add_whole(after);
        }
        self.reported_before.add_fields(before, &reported);
        self.reported_after.add_fields(after, &reported);
        match after.state {
            state if state == before.state => {}
            State::Expired => self.push_freeze(ChangeKind::FreezeExpired, after, terms(after)),
            State::Stale => self.push_freeze(ChangeKind::FreezeStale, after, terms(after)),
            State::Active | State::Scheduled => {}
        }
    }

    fn push_freeze(&mut self, change: ChangeKind, exemption: &Exemption, detail: String) {
        self.push(change, exemption.key(), detail);
        if let Some(change) = self.list.last_mut() {
            change.owner = exemption.text(Field::Owner).map(String::from);
        }
    }
}

fn may_hide(observation: &Observation, freeze: &Exemption) -> bool {
    observation.may_hide(freeze.key(), &freeze.path, freeze.record.source == Source::Inventory)
}

fn expiry(exemption: &Exemption) -> String {
    exemption.expiry_in_words().unwrap_or("no expiry".into())
}

fn limits(exemption: &Exemption) -> String {
    let limits = exemption.limits();
    if limits.is_empty() { "every change".into() } else { limits.join(", ") }
}

fn terms(exemption: &Exemption) -> String {
    format!("{}, until {}", exemption.text(Field::Ticket).unwrap_or("no ticket"), expiry(exemption))
}

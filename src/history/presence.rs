//! Whether a host is still in its inventory and in sight, and the gaps in which it was not.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::gaps::{Gap, GapKind};
use super::period::Period;
use crate::survey::format::{Header, is_same_inventory};
use crate::survey::series::LONGEST_WAIT;

/// The hosts of an inventory that has had no survey for so long, while another has, have left. It may have been renamed.
const INVENTORY_GIVEN_UP: SignedDuration = SignedDuration::from_hours(30 * 24);

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Presence {
    /// Of the last survey that targeted the host.
    pub inventory: String,
    pub started: Timestamp,
    finished: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub absence: Option<Absence>,
    /// When all its freezes could last be read.
    pub readable_at: Option<Timestamp>,
    /// When it was last seen with nothing in doubt.
    #[serde(skip)]
    seen_at: Option<Timestamp>,
    /// Only the last one may still be open.
    #[serde(skip)]
    pub gaps: Vec<Gap>,
}

/// Why the newest surveys have no record of a host.
#[derive(Clone, Copy, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Absence {
    LeftOut,
    /// It left its inventory with no freeze.
    Retired,
    /// It left while frozen, by this time.
    Removed(Timestamp),
}

impl Presence {
    pub fn has_left(&self) -> bool {
        matches!(self.absence, Some(Absence::Retired | Absence::Removed(_)))
    }

    pub fn is_last_seen_before(&self, time: Timestamp) -> bool {
        self.seen_at.is_some_and(|seen| seen < time) || self.gaps.last().is_some_and(|gap| gap.to.is_none())
    }

    /// For a survey that targeted the host, and came to it at `time`.
    pub fn target(&mut self, header: &Header, time: Timestamp) {
        let left = match self.absence.take() {
            Some(Absence::Retired) => Some(self.started),
            Some(Absence::Removed(left)) => Some(left),
            _ => None,
        };
        if left.is_some() {
            self.gaps.push(Gap {
                from: left,
                to: Some(time),
                ..Gap::new(GapKind::NotSeen, "it was not in the inventory")
            });
        }
        self.inventory.clone_from(&header.inventory);
        (self.started, self.finished) = (header.started, header.finished.unwrap_or(time).max(header.started));
    }

    /// `doubt` is why the observation cannot show the host to be clear.
    pub fn see(&mut self, time: Timestamp, doubt: Option<String>, open: &[Period]) {
        match doubt {
            Some(cause) => self.lose_sight(cause, time, open),
            None => {
                self.end_gap(time);
                self.seen_at = Some(time);
            }
        }
    }

    /// Notes that the host is absent, unless this survey or one beside it targeted it. `is_whole` says that it has every host of its inventory.
    pub fn note_survey(&mut self, header: &Header, is_whole: bool, open: &[Period]) {
        let is_own_inventory = is_same_inventory(&self.inventory, &header.inventory);
        let is_overdue = self.started.duration_until(header.started) > LONGEST_WAIT;
        let still_counts = self.finished >= header.started || !is_own_inventory && !is_overdue;
        if self.has_left() || still_counts && self.absence.is_none() {
            return;
        }
        let is_given_up = self.started.duration_until(header.started) > INVENTORY_GIVEN_UP;
        if is_whole && (is_own_inventory || is_given_up) {
            return self.leave(header.started, open);
        }
        self.absence = Some(Absence::LeftOut);
        if is_overdue {
            self.lose_sight("the surveys left it out".into(), header.started, open);
        }
    }

    /// The same, for a survey from after `asked`, of which only a gap that began before then counts. Returns
    /// whether the host has left.
    pub fn leaves_after(&mut self, asked: Timestamp, header: &Header, open: &[Period]) -> bool {
        let mut later = self.clone();
        later.note_survey(header, !header.limited, open);
        let has_left = later.has_left();
        if self.is_last_seen_before(asked) {
            self.gaps = later.gaps;
        }
        has_left
    }

    fn leave(&mut self, time: Timestamp, open: &[Period]) {
        if open.is_empty() {
            (self.absence, self.readable_at) = (Some(Absence::Retired), None);
        } else {
            self.gaps.pop_if(|gap| gap.to.is_none());
            let gap = Gap::new(GapKind::Removed, "it left the inventory while it was frozen");
            self.gaps.push(Gap { from: self.seen_at.or(Some(self.started)), ..gap.with_open_freezes(open) });
            self.absence = Some(Absence::Removed(time));
        }
        self.end_gap(time);
        self.seen_at = None;
    }

    fn lose_sight(&mut self, cause: String, time: Timestamp, open: &[Period]) {
        if self.gaps.last().is_none_or(|gap| gap.to.is_some()) {
            self.gaps.push(Gap {
                from: self.seen_at.or(Some(time)),
                ..Gap::new(GapKind::NotSeen, cause).with_open_freezes(open)
            });
        }
    }

    fn end_gap(&mut self, time: Timestamp) {
        if let Some(gap) = self.gaps.last_mut() {
            gap.to.get_or_insert(time);
        }
    }
}

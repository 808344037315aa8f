//! The time that a command asks about, and whether data suits that time.

use jiff::{SignedDuration, Timestamp};

use crate::parse::date::Moment;
use crate::parse::time;

/// How far a controller's clock may run ahead before its data counts as dated in the future.
const SKEW: SignedDuration = SignedDuration::from_hours(1);

#[derive(Clone, Copy)]
pub struct AsOf {
    pub now: Timestamp,
    pub given: Option<Moment>,
}

/// From the least wanted to the most.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub enum Timing {
    InTheFuture,
    AfterAsOf,
    InTime,
}

impl AsOf {
    /// When freezes are judged.
    pub fn instant(self) -> Timestamp {
        self.given.map_or(self.now, Moment::start)
    }

    /// The last instant whose events count. For a day, that is its end.
    pub fn end(self) -> Timestamp {
        self.given.map_or(self.now, Moment::end)
    }

    /// Where a day is given, all of that day's data is in time.
    pub fn timing(self, observed: Timestamp) -> Timing {
        if observed > time::after(self.now, SKEW) {
            Timing::InTheFuture
        } else if self.given.is_some_and(|given| observed > given.end()) {
            Timing::AfterAsOf
        } else {
            Timing::InTime
        }
    }
}

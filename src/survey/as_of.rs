//! The time from which a fleet is looked at, and whether data suits that time.

use jiff::{SignedDuration, Timestamp};

use crate::parse::date::Moment;
use crate::parse::time;
use crate::policy::settings::Policy;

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

    /// Where `as_of` is a day, all of that day's data is in time.
    pub fn timing(self, observed: Timestamp) -> Timing {
        if observed > time::after(self.now, SKEW) {
            Timing::InTheFuture
        } else if self.given.is_some_and(|as_of| observed > as_of.end()) {
            Timing::AfterAsOf
        } else {
            Timing::InTime
        }
    }

    /// Why data of this time cannot show a host to be clear.
    pub fn objection(self, observed: Timestamp, policy: &Policy) -> Option<String> {
        let date = time::date(observed);
        let is_past_as_of = self.given.is_none_or(|as_of| observed > as_of.end());
        if self.timing(observed) == Timing::InTheFuture && is_past_as_of {
            return Some(format!("its data is dated {date}, in the future, so its age is not known"));
        }
        // Looking ahead with `as_of` does not make today's data old.
        let age = observed.duration_until(self.instant().min(self.now));
        (age > policy.max_data_age).then(|| {
            let (age, limit) = (time::spell(age), time::spell(policy.max_data_age));
            format!("its data is {age} old, from {date}, and the limit is {limit} (`max_data_age`)")
        })
    }
}

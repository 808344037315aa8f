//! A period as a history lists it: cut off at the history's end, and judged then.

use std::fmt;

use jiff::Timestamp;

use super::period::{Period, Revision};
use crate::freeze::judge::exemption::{Exemption, State};
use crate::parse::time;

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum PeriodState {
    Lifted,
    Renewed,
    Open(State),
    /// It has not been seen to end, and is no longer seen.
    Unknown,
}

pub struct ListedPeriod {
    pub host: String,
    pub period: Period,
    pub terms: Revision,
    pub freeze: Exemption,
    pub state: PeriodState,
    /// For each upgrade that was made under it.
    pub changed_packages: Vec<String>,
    pub(super) until: Timestamp,
    /// False if it may have been lifted at any time since it was last seen.
    pub(super) has_exact_end: bool,
}

impl fmt::Display for PeriodState {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Lifted => "lifted",
            Self::Renewed => "renewed",
            Self::Open(state) => state.name(),
            Self::Unknown => "unknown",
        })
    }
}

impl ListedPeriod {
    fn end(&self) -> Timestamp {
        self.period.ended.as_ref().map_or(self.until, |end| end.time)
    }

    pub fn days(&self) -> i64 {
        (self.period.started.time.duration_until(self.end()).as_secs() / time::DAY).max(0)
    }

    /// From its expiry to its latest possible end, or to the end of the history.
    pub fn days_late(&self) -> Option<i64> {
        self.days_late_at(self.end())
    }

    /// The same, to the last time at which it surely stood.
    pub fn days_late_at_least(&self) -> Option<i64> {
        let surely_until =
            if self.has_exact_end { self.end() } else { self.end().min(self.period.last_seen) };
        self.days_late().map(|_| self.days_late_at(surely_until).unwrap_or(0))
    }

    /// In calendar days, of which a part counts as one.
    fn days_late_at(&self, end: Timestamp) -> Option<i64> {
        let expiry = self.terms.declaration.expiry.filter(|expiry| *expiry < end)?;
        Some(time::days_between(expiry, end).max(1))
    }
}

//! Instants and lengths of time. Everything is UTC.

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::text::count;

pub const DAY: i64 = 86_400;

/// Seconds since 1970, held within the range of dates.
pub fn from_second(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap_or(if second < 0 { Timestamp::MIN } else { Timestamp::MAX })
}

pub fn after(instant: Timestamp, length: SignedDuration) -> Timestamp {
    from_second(instant.as_second().saturating_add(length.as_secs()))
}

pub fn date(instant: Timestamp) -> Date {
    Offset::UTC.to_datetime(instant).date()
}

/// Calendar days from one instant to another.
pub fn days_between(from: Timestamp, to: Timestamp) -> i64 {
    to.as_second().div_euclid(DAY) - from.as_second().div_euclid(DAY)
}

/// `3 days`, `5 hours`, `1.5 s`.
pub fn spell(length: SignedDuration) -> String {
    match length.as_secs() {
        seconds @ DAY.. => count(seconds / DAY, "day"),
        seconds @ 3600.. => count(seconds / 3600, "hour"),
        seconds @ 120.. => count(seconds / 60, "minute"),
        _ => format!("{} s", length.as_millis() as f64 / 1000.0),
    }
}

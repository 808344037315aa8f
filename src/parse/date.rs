//! Dates as people write them. Every unambiguous spelling is read, and nothing is guessed.
//!
//! No library reads them all and refuses the ambiguous ones, so this cuts a date into its parts. jiff reads the
//! times and zones, and knows the calendar.

use std::fmt;

use jiff::civil::{Date, Time};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use super::{time, zone};

/// How to read `03/04/2027`.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

/// A whole day, or one second.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Moment {
    /// In UTC.
    Day(Timestamp),
    /// In a zone that was named, where a day need not have 24 hours.
    LocalDay {
        start: Timestamp,
        end: Timestamp,
    },
    Instant(Timestamp),
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Error {
    /// The day and the month could be either way round.
    Ambiguous,
    UnknownZone,
    NotADate,
}

impl Moment {
    pub fn day_of(instant: Timestamp) -> Self {
        Self::Day(time::from_second(instant.as_second().div_euclid(time::DAY) * time::DAY))
    }

    pub fn start(self) -> Timestamp {
        match self {
            Self::Day(start) | Self::LocalDay { start, .. } | Self::Instant(start) => start,
        }
    }

    /// How to write it where it stands for a beginning. `Display` writes a local day as its end.
    pub fn as_beginning(self) -> Self {
        match self {
            Self::LocalDay { start, .. } => Self::Instant(start),
            other => other,
        }
    }

    /// The last second that it covers.
    pub fn end(self) -> Timestamp {
        match self {
            Self::Day(start) => time::after(start, SignedDuration::from_secs(time::DAY - 1)),
            Self::LocalDay { end, .. } | Self::Instant(end) => end,
        }
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Day(start) => time::date(*start).fmt(out),
            Self::LocalDay { end, .. } | Self::Instant(end) => end.fmt(out),
        }
    }
}

const LAST_SECOND: Time = Time::constant(23, 59, 59, 0);
pub const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
pub const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

pub fn parse(text: &str, order: Option<Order>) -> Result<Moment, Error> {
    let (text, zone) = split_zone(text.trim())?;
    let text = text.to_ascii_lowercase();
    if let Some(instant) = epoch(&text) {
        return Ok(Moment::Instant(instant));
    }
    let parts = Parts::scan(&text).ok_or(Error::NotADate)?;
    let date = parts.date(order)?;
    let is_local = parts.offset.is_none() && zone.is_some();
    let zone = parts.offset.map(TimeZone::fixed).or(zone).unwrap_or(TimeZone::UTC);
    // The last day of 9999 is a date, but lies partly beyond the last instant.
    let at = |clock| zone.to_timestamp(date.to_datetime(clock)).unwrap_or(Timestamp::MAX);
    Ok(match parts.clock {
        None if is_local => Moment::LocalDay { start: at(Time::midnight()), end: at(LAST_SECOND) },
        None => Moment::Day(at(Time::midnight())),
        Some(clock) => Moment::Instant(at(clock)),
    })
}

/// The earliest time that the text can mean, even if its day and month could be either way round.
pub fn earliest(text: &str, order: Option<Order>) -> Option<Timestamp> {
    if let Ok(moment) = parse(text, order) {
        return Some(moment.start());
    }
    let readings = [Order::DayFirst, Order::MonthFirst].map(|order| parse(text, Some(order)));
    readings.into_iter().flatten().map(Moment::start).min()
}

/// Whether the text is a date or a time that says nothing of its zone.
pub fn lacks_a_zone(text: &str) -> bool {
    let Ok((text, None)) = split_zone(text.trim()) else { return false };
    Parts::scan(&text.to_ascii_lowercase()).is_some_and(|parts| parts.offset.is_none())
}

/// Takes `Europe/Berlin` or `[Europe/Berlin]` off the end. Abbreviations such as `CST` name several zones.
fn split_zone(text: &str) -> Result<(&str, Option<TimeZone>), Error> {
    let Some((date, name)) = text.trim_end_matches([']', ')']).rsplit_once([' ', '[', '(']) else {
        return Ok((text, None));
    };
    let is_a_name = name.contains('/') && name.split('/').all(|part| part.starts_with(char::is_alphabetic));
    if !is_a_name {
        return Ok((text, None));
    }
    Ok((date, Some(zone::named(name).ok_or(Error::UnknownZone)?)))
}

/// Seconds or milliseconds since 1970, from 2001 to 2286.
fn epoch(text: &str) -> Option<Timestamp> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let numeric = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
    (numeric && matches!(whole.len(), 10 | 13)).then(|| whole[..10].parse().ok().map(time::from_second))?
}

#[derive(Default)]
struct Parts<'a> {
    numbers: Vec<&'a str>,
    month: Option<i8>,
    clock: Option<Time>,
    offset: Option<Offset>,
    /// Whether the time has a `T` or seconds, as a program writes it.
    is_timestamp: bool,
}

fn take(text: &str, test: fn(&char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|character| !test(&character)).unwrap_or(text.len()))
}

/// `10:30`, `9:05:00`, or `103000` after a `T`. Returns the time, how it is written, and the rest.
fn take_clock(text: &str) -> Option<(Time, &str, &str)> {
    let (written, rest) = take(text, |character| character.is_ascii_digit() || *character == ':');
    let padded: Vec<String> = written.split(':').map(|field| format!("{field:0>2}")).collect();
    let is_end_of_day = ["24", "2400", "240000"].contains(&padded.concat().as_str());
    let time = if is_end_of_day { LAST_SECOND } else { padded.join(":").parse().ok()? };
    (!written.split(':').any(str::is_empty)).then_some((time, written, rest))
}

impl<'a> Parts<'a> {
    fn scan(text: &'a str) -> Option<Self> {
        let mut rest = text;
        let mut parts = Self::default();
        while let Some(first) = rest.chars().next() {
            rest = match first {
                '0'..='9' => parts.number(rest)?,
                'a'..='z' => parts.word(rest)?,
                '+' | '-' if parts.clock.is_some() && parts.offset.is_none_or(Offset::is_zero) => {
                    let follows_a_space = text[..text.len() - rest.len()].ends_with(' ');
                    parts.offset(rest, follows_a_space)?
                }
                '-' | '/' | '.' | ',' | '_' | '\u{2010}'..='\u{2013}' => &rest[first.len_utf8()..],
                _ if first.is_whitespace() => &rest[first.len_utf8()..],
                _ => return None,
            };
        }
        Some(parts)
    }

    fn number(&mut self, text: &'a str) -> Option<&'a str> {
        let (digits, rest) = take(text, char::is_ascii_digit);
        let (suffix, _) = take(rest.trim_start(), char::is_ascii_lowercase);
        if rest.starts_with(':') || matches!(suffix, "am" | "pm") {
            return self.time(text);
        }
        match digits.len() {
            8 if self.numbers.is_empty() => self.numbers = vec![&digits[..4], &digits[4..6], &digits[6..]],
            1 | 2 | 4 => self.numbers.push(digits),
            _ => return None,
        }
        Some(rest)
    }

    /// `09:00-11:00` is a range of hours, however much it looks like a time and an offset.
    fn offset(&mut self, text: &'a str, follows_a_space: bool) -> Option<&'a str> {
        let (length, written, rest) = take_clock(&text[1..])?;
        let is_west = text.starts_with('-');
        let is_compact = written.len() == 4 && !written.contains(':');
        let is_set_apart = self.is_timestamp || follows_a_space || is_compact || self.offset.is_some();
        let furthest = if is_west { 12 } else { 14 };
        if is_west && !is_set_apart || length.hour() > furthest || written.len() > 5 {
            return None;
        }
        let east = Offset::UTC.checked_add(length.duration_since(Time::midnight())).ok()?;
        self.offset = Some(if is_west { -east } else { east });
        Some(rest)
    }

    fn time(&mut self, text: &'a str) -> Option<&'a str> {
        let (clock, written, rest) = take_clock(text)?;
        self.is_timestamp |= written.matches(':').count() == 2;
        self.clock.replace(clock).is_none().then_some(())?;
        Some(rest.strip_prefix('.').map_or(rest, |fraction| take(fraction, char::is_ascii_digit).1))
    }

    fn word(&mut self, text: &'a str) -> Option<&'a str> {
        let (word, rest) = take(text, char::is_ascii_lowercase);
        let abbreviates = |name: &&str| word.len() >= 3 && name.starts_with(word);
        match word {
            "t" => {
                self.is_timestamp = true;
                return self.time(rest);
            }
            "am" | "pm" if self.offset.is_some() => return None,
            "z" | "utc" | "gmt" => self.offset = self.offset.or(Some(Offset::UTC)),
            "am" | "pm" => {
                let clock = self.clock.filter(|clock| (1..=12).contains(&clock.hour()))?;
                self.clock =
                    clock.with().hour(clock.hour() % 12 + if word == "pm" { 12 } else { 0 }).build().ok();
            }
            "st" | "nd" | "rd" | "th" | "of" | "at" => {}
            _ if WEEKDAYS.iter().any(abbreviates) => {}
            _ => self.month.replace(MONTHS.iter().position(abbreviates)? as i8 + 1).is_none().then_some(())?,
        }
        Some(rest)
    }

    fn date(&self, order: Option<Order>) -> Result<Date, Error> {
        let date = |year: &str, month: Option<i8>, day: &str| {
            let year = year.parse::<i16>().ok()? + if year.len() == 2 { 2000 } else { 0 };
            Date::new(year, month?, day.parse().ok()?).ok().filter(|_| year >= 1900)
        };
        let found = match (self.month, self.numbers.as_slice()) {
            (Some(month), [year, day] | [day, year]) if year.len() == 4 && day.len() <= 2 => {
                date(year, Some(month), day)
            }
            // `12/Sep/26`, as Jira and Excel write it.
            (Some(month), [day, year]) if year.len() == 2 => date(year, Some(month), day),
            (None, [year, month, day]) if year.len() == 4 => date(year, month.parse().ok(), day),
            (None, [first, second, year]) if year.len() == 4 || year.len() == 2 && order.is_some() => {
                match (date(year, second.parse().ok(), first), date(year, first.parse().ok(), second), order)
                {
                    (Some(one), Some(other), None) if one != other => return Err(Error::Ambiguous),
                    (Some(_), Some(month_first), Some(Order::MonthFirst)) => Some(month_first),
                    (day_first, month_first, _) => day_first.or(month_first),
                }
            }
            _ => None,
        };
        found.ok_or(Error::NotADate)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<String, Error> {
        parse(text, None).map(|moment| moment.to_string())
    }

    #[test]
    fn every_unambiguous_spelling_of_a_day_is_read() {
        for text in [
            "2027-03-25",
            "2027/3/25",
            "2027.03.25",
            "20270325",
            "25/03/2027",
            "3/25/2027",
            "25.03.2027",
            "25 March 2027",
            "March 25th, 2027",
            "25-Mar-2027",
            "25/Mar/27",
            "Thu, 25 Mar 2027",
            " 2027-Mar-25 ",
        ] {
            assert_eq!(read(text).as_deref(), Ok("2027-03-25"), "{text}");
        }
    }

    #[test]
    fn times_are_utc_unless_they_say_otherwise() {
        for text in [
            "2027-03-25T14:30:00Z",
            "2027-03-25 14:30",
            "2027-03-25T23:30:00.000+0900",
            "2027-03-25 09:30 -05:00",
            "20270325T143000Z",
            "25/Mar/27 2:30 PM",
            "Thu Mar 25 14:30:00 UTC 2027",
            "1805985000",
            "1805985000000",
            "2027-03-25 09:30:00-05:00",
            "2027-03-25T09:30-05:00",
            "2027-03-25 15:30 Europe/Berlin",
            "2027-03-25T10:30:00-04:00[America/New_York]",
        ] {
            assert_eq!(read(text).as_deref(), Ok("2027-03-25T14:30:00Z"), "{text}");
        }
    }

    #[test]
    fn a_day_in_a_zone_follows_its_wall_clock() {
        let short_day = parse("2027-03-28 Europe/Berlin", None).unwrap();
        assert_eq!(short_day.start().to_string(), "2027-03-27T23:00:00Z");
        assert_eq!(short_day.end().to_string(), "2027-03-28T21:59:59Z");
        assert_eq!(read("2027-03-28 Europe/Berlinn"), Err(Error::UnknownZone));
    }

    #[test]
    fn nothing_is_guessed() {
        assert_eq!(read("03/04/2027"), Err(Error::Ambiguous));
        assert_eq!(parse("03/04/2027", Some(Order::DayFirst)), parse("2027-04-03", None));
        assert_eq!(parse("03/04/2027", Some(Order::MonthFirst)), parse("2027-03-04", None));
        for text in [
            "next week",
            "never",
            "2027-02-30",
            "2027-03",
            "March 2027",
            "03/04/27",
            "2027-03-25 14:30 CST",
            "2027-03-25 09:00-17:00",
            "2027-03-25 09:00-11:00",
            "2027-03-25 22:00-04:00",
            "2027-03-25T09:00-17:00",
            "2027-03-25 09:00:00-11:00:00",
            "2027-03-25 9am -5pm",
            "46000",
            "",
        ] {
            assert_eq!(read(text), Err(Error::NotADate), "{text}");
        }
    }
}

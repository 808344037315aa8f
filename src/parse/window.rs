//! Weekly windows, such as `Mon-Fri 07:00-19:00 America/New_York`. They follow the wall clock.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::date::WEEKDAYS;
use super::text::brief;
use super::zone;

const MINUTES_IN_A_DAY: i32 = 24 * 60;

/// Monday first.
type Days = [bool; 7];

#[derive(Clone, Debug)]
pub struct Window {
    /// Those on which it opens.
    days: Days,
    /// In minutes after midnight. It closes on the next day if `closes` is the smaller.
    opens: i32,
    closes: i32,
    zone: TimeZone,
}

impl Window {
    /// Days, hours and a zone. The defaults are every day, the whole day and UTC.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (mut days, mut hours, mut zone) = (None::<Days>, None, None);
        for word in with_tight_ranges(text).split([' ', ',']).filter(|word| !word.is_empty()) {
            if let Some(named) = days_of(word) {
                // `Sat 22:00-04:00, Sun` could mean the hours for both days, or for one.
                if hours.is_some() && days.is_some() {
                    return Err("write the days before the hours".into());
                }
                let so_far = days.unwrap_or_default();
                days = Some(std::array::from_fn(|day| so_far[day] || named[day]));
            } else if word.starts_with(|first: char| first.is_ascii_digit()) {
                if hours.replace(hours_of(word)?).is_some() {
                    return Err("it has two ranges of hours; write a list of windows".into());
                }
            } else if zone.replace(zone_of(word)?).is_some() {
                return Err("it has two zones".into());
            }
        }
        if days.is_none() && hours.is_none() {
            return Err("it has no days and no hours".into());
        }
        let (opens, closes) = hours.unwrap_or((0, MINUTES_IN_A_DAY));
        Ok(Self { days: days.unwrap_or([true; 7]), opens, closes, zone: zone.unwrap_or(TimeZone::UTC) })
    }

    pub fn contains(&self, instant: Timestamp) -> bool {
        let local = self.zone.to_datetime(instant);
        let minute = i32::from(local.hour()) * 60 + i32::from(local.minute());
        let today = usize::from(local.weekday().to_monday_zero_offset().unsigned_abs());
        if self.opens < self.closes {
            return self.days[today] && (self.opens..self.closes).contains(&minute);
        }
        let yesterday = (today + 6) % 7;
        self.days[today] && minute >= self.opens || self.days[yesterday] && minute < self.closes
    }
}

/// Several windows are a list or, where a format has only text, are parted by semicolons or lines.
pub fn each(text: &str) -> impl Iterator<Item = &str> {
    text.split([';', '\n']).map(str::trim).filter(|window| !window.is_empty())
}

pub fn parse_all(text: &str) -> Result<Vec<Window>, String> {
    each(text).map(Window::parse).collect()
}

/// `Mon – Fri` becomes `Mon-Fri`.
fn with_tight_ranges(text: &str) -> String {
    let spaced = text.replace(['\u{2013}', '\u{2014}'], "-").split_whitespace().collect::<Vec<_>>().join(" ");
    spaced.replace(" to ", "-").replace(" -", "-").replace("- ", "-")
}

fn days_of(word: &str) -> Option<Days> {
    let word = word.to_lowercase();
    let day = |name: &str| WEEKDAYS.iter().position(|day| name.len() >= 3 && day.starts_with(name));
    let (first, last) = match (word.as_str(), word.split_once('-')) {
        ("daily", _) => (0, 6),
        ("weekdays", _) => (0, 4),
        ("weekend" | "weekends", _) => (5, 6),
        (_, Some((first, last))) => (day(first)?, day(last)?),
        (name, None) => (day(name)?, day(name)?),
    };
    let days_after_first = |day: usize| (day + 7 - first) % 7;
    Some(std::array::from_fn(|day| days_after_first(day) <= days_after_first(last)))
}

fn hours_of(word: &str) -> Result<(i32, i32), String> {
    let range = word.split_once('-').and_then(|(opens, closes)| minute_of(opens).zip(minute_of(closes)));
    match range {
        Some((opens, closes)) if opens == closes => Err("it opens and closes at the same time".into()),
        Some((opens, closes)) if opens < MINUTES_IN_A_DAY => Ok((opens, closes)),
        _ => Err(format!("`{}` is no range of hours such as 07:00-19:00", brief(word))),
    }
}

fn minute_of(clock: &str) -> Option<i32> {
    let (hour, minute) = clock.split_once(':').filter(|(_, minute)| minute.len() == 2)?;
    let (hour, minute) = (i32::from(hour.parse::<u8>().ok()?), i32::from(minute.parse::<u8>().ok()?));
    Some(hour * 60 + minute).filter(|total| minute < 60 && *total <= MINUTES_IN_A_DAY)
}

/// `EST` is in the database, but has no summer time, which whoever writes it expects.
fn zone_of(word: &str) -> Result<TimeZone, String> {
    let is_full_name = word.contains('/') || ["utc", "gmt"].contains(&word.to_lowercase().as_str());
    let zone = zone::named(word).filter(|_| is_full_name);
    zone.ok_or_else(|| format!("`{}` is no day, and no zone such as Europe/Berlin", brief(word)))
}

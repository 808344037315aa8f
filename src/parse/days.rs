//! The days on which a window opens, such as `Mon-Fri`, `2nd Tue+4`, `day 28-3` or `Dec 20-Jan 2`.

use jiff::ToSpan;
use jiff::civil::Date;

use super::date::{MONTHS, WEEKDAYS};
use super::text::brief;

const ORDINALS: [&[&str]; 6] = [
    &["1st", "first"],
    &["2nd", "second"],
    &["3rd", "third"],
    &["4th", "fourth"],
    &["5th", "fifth"],
    &["last"],
];
const LEAP_YEAR: i16 = 2024;

/// Weekdays count from 0 for Monday. A range whose first day is the later runs on across the month's or the year's end.
#[derive(Clone, Copy, Debug)]
pub enum Days {
    OfWeek([bool; 7]),
    /// So many days `later` than that weekday of each month, in the weeks that are set. The sixth is the month's last.
    Nth {
        weeks: [bool; 6],
        weekday: i8,
        later: i8,
    },
    /// So many days at each month's end.
    LastOfMonth(i8),
    /// The first of the month is at 0.
    OfMonth([bool; 31]),
    /// Each is a month and a day.
    OfYear((i8, i8), (i8, i8)),
}

impl Days {
    /// `words` are in lower case, with no space around a hyphen or a plus. With none, it is every day.
    pub fn parse(words: &[&str]) -> Result<Self, String> {
        let text = words.join(" ");
        let words = match words {
            [days @ .., "of", "the" | "each" | "every", "month"] if of_week(days).is_none() => days,
            _ => words,
        };
        let days = match words {
            [] => Some(Self::OfWeek([true; 7])),
            ["last", "day"] => Some(Self::LastOfMonth(1)),
            ["last", count, "days"] => day_number(count).map(Self::LastOfMonth),
            ["day" | "days", ranges] => of_month(ranges),
            _ => of_week(words).or_else(|| nth(words)).or_else(|| of_year(&text)),
        };
        days.ok_or_else(|| {
            let examples = "Mon-Fri, 2nd Tue+4, last Fri, day 28-3 or Dec 20-Jan 2";
            format!(
                "`{}` names no days, such as {examples}, and no zone, such as Europe/Berlin",
                brief(&text)
            )
        })
    }

    pub fn has(self, date: Date) -> bool {
        match self {
            Self::OfWeek(days) => days[weekday_of(date) as usize],
            Self::Nth { weeks, weekday, later } => date.checked_sub(later.days()).is_ok_and(|anchor| {
                let is_last = anchor.day() + 7 > anchor.days_in_month();
                weekday_of(anchor) == weekday
                    && (weeks[(anchor.day() as usize - 1) / 7] || is_last && weeks[5])
            }),
            Self::LastOfMonth(count) => date.day() + count > date.days_in_month(),
            Self::OfMonth(days) => days[date.day() as usize - 1],
            Self::OfYear(first, last) => is_in_cycle((date.month(), date.day()), first, last),
        }
    }

    /// None unless they all fall on one day of the week.
    pub fn only_weekday(self) -> Option<i8> {
        match self {
            Self::OfWeek(days) if days.iter().filter(|is| **is).count() == 1 => {
                (0..7).find(|day| days[*day as usize])
            }
            Self::Nth { weekday, later, .. } => Some((weekday + later).rem_euclid(7)),
            _ => None,
        }
    }
}

fn is_in_cycle<T: Ord>(day: T, first: T, last: T) -> bool {
    if first <= last { first <= day && day <= last } else { first <= day || day <= last }
}

fn weekday_of(date: Date) -> i8 {
    date.weekday().to_monday_zero_offset()
}

/// The place of a name that is written in full, or with at least three of its letters.
fn place_among(names: &[&str], word: &str) -> Option<i8> {
    (0..).zip(names).find(|(_, name)| word.len() >= 3 && name.starts_with(word)).map(|(place, _)| place)
}

pub fn weekday(word: &str) -> Option<i8> {
    place_among(&WEEKDAYS, word)
}

fn ends_of(range: &str) -> (&str, &str) {
    range.split_once('-').unwrap_or((range, range))
}

fn of_week(words: &[&str]) -> Option<Days> {
    let mut days = [false; 7];
    for word in words {
        let (first, last) = match *word {
            "daily" => (0, 6),
            "weekdays" => (0, 4),
            "weekend" | "weekends" => (5, 6),
            range => (weekday(ends_of(range).0)?, weekday(ends_of(range).1)?),
        };
        (0..7).filter(|day| is_in_cycle(*day, first, last)).for_each(|day| days[day as usize] = true);
    }
    Some(Days::OfWeek(days))
}

/// The place of `1st` to `5th` and `last`.
pub fn week(ordinal: &str) -> Option<usize> {
    ORDINALS.iter().position(|names| names.contains(&ordinal))
}

/// `2nd tue+4`, or `1st,3rd sat`.
fn nth(words: &[&str]) -> Option<Days> {
    let [ordinals, day] = words else { return None };
    let mut weeks = [false; 6];
    for ordinal in ordinals.split(',') {
        weeks[week(ordinal)?] = true;
    }
    let (name, later) = day.split_at(day.find(['+', '-']).unwrap_or(day.len()));
    let later =
        if later.is_empty() { 0 } else { later.parse().ok().filter(|later| (-31..=31).contains(later))? };
    Some(Days::Nth { weeks, weekday: weekday(name)?, later })
}

fn of_month(ranges: &str) -> Option<Days> {
    let mut days = [false; 31];
    for (first, last) in ranges.split(',').map(ends_of) {
        let (first, last) = (day_number(first)?, day_number(last)?);
        (1..=31).filter(|day| is_in_cycle(*day, first, last)).for_each(|day| days[day as usize - 1] = true);
    }
    Some(Days::OfMonth(days))
}

/// `20` or `20th`.
fn day_number(word: &str) -> Option<i8> {
    let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word);
    digits.parse().ok().filter(|day| (1..=31).contains(day))
}

/// `dec 20-jan 2`, `20 dec-2 jan`, `dec 24-26`, `24-26 dec`, `dec 25`, or whole months such as `nov-dec`.
fn of_year(text: &str) -> Option<Days> {
    let month = |word: &str| place_among(&MONTHS, word).map(|place| place + 1);
    let month_and_day = |end: &str| match Vec::from_iter(end.split(' '))[..] {
        [one] => month(one).map(|month| (Some(month), None)).or_else(|| Some((None, Some(day_number(one)?)))),
        [one, other] => {
            let (month, day) = month(one).zip(day_number(other)).or(month(other).zip(day_number(one)))?;
            Some((Some(month), Some(day)))
        }
        _ => None,
    };
    let (first, last) = ends_of(text);
    let ((first_month, first_day), (last_month, last_day)) = (month_and_day(first)?, month_and_day(last)?);
    let months = (first_month.or(last_month)?, last_month.or(first_month)?);
    let exists = |month, day| Date::new(LEAP_YEAR, month, day).is_ok();
    match (first_day, last_day) {
        (None, None) => Some(Days::OfYear((months.0, 1), (months.1, 31))),
        // `dec 20-2` would be nearly the whole year.
        (Some(first), Some(last)) if first > last && first_month.xor(last_month).is_some() => None,
        (Some(first), Some(last)) if exists(months.0, first) && exists(months.1, last) => {
            Some(Days::OfYear((months.0, first), (months.1, last)))
        }
        _ => None,
    }
}

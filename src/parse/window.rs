//! Windows of time that come round again, such as `2nd Tue 22:00-04:00 Europe/Berlin`. They follow the wall clock.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::days::{self, Days};
use super::text::brief;
use super::{time, zone};

const MINUTES_IN_A_DAY: i32 = 24 * 60;

#[derive(Clone, Debug)]
pub struct Window {
    /// Those on which it opens.
    days: Days,
    /// In minutes after the midnight that begins such a day, so `closes` may be on a later one.
    opens: i32,
    closes: i32,
    zone: TimeZone,
}

impl Window {
    /// Days, hours and a zone. The defaults are every day, the whole day and UTC.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = with_tight_lists(text);
        let (zones, others): (Vec<&str>, Vec<&str>) =
            text.split_whitespace().partition(|word| is_a_zone(word));
        let zone = match zones[..] {
            [] => TimeZone::UTC,
            [name] => zone::named(name)
                .ok_or_else(|| format!("`{}` is no zone such as Europe/Berlin", brief(name)))?,
            _ => return Err("it has two zones".into()),
        };
        let tight = with_tight_ranges(&others.join(" ").to_lowercase());
        let words: Vec<&str> = tight.split_whitespace().collect();
        let has_a_clock = |word: &&str| word.contains(':');
        let (days, hours) = match words.iter().position(has_a_clock).zip(words.iter().rposition(has_a_clock))
        {
            None if words.is_empty() => return Err("it has no days and no hours".into()),
            None => (&words[..], None),
            Some((0, last)) => (&words[last + 1..], Some(&words[..=last])),
            Some((first, last)) if last == words.len() - 1 => (&words[..first], Some(&words[first..])),
            // `Sat 22:00-04:00, Sun` could mean the hours for both days, or for one.
            Some((_, last)) => {
                Days::parse(&words[last + 1..])?;
                return Err("write the days before the hours".into());
            }
        };
        let days = Days::parse(days)?;
        let (opens, closes) = hours.map_or(Ok((0, MINUTES_IN_A_DAY)), |hours| hours_of(hours, days))?;
        Ok(Self { days, opens, closes, zone })
    }

    pub fn contains(&self, instant: Timestamp) -> bool {
        let local = self.zone.to_datetime(instant);
        let minute = i32::from(local.hour()) * 60 + i32::from(local.minute());
        let earlier_days = std::iter::successors(Some(local.date()), |day| day.yesterday().ok());
        let since_their_midnights = (minute..self.closes).step_by(MINUTES_IN_A_DAY as usize);
        since_their_midnights
            .zip(earlier_days)
            .any(|(minute, day)| minute >= self.opens && self.days.has(day))
    }

    /// The next instant at which it can open or close. That is at one of its two times of day, or when the clocks change.
    pub fn next_edge(&self, after: Timestamp) -> Timestamp {
        let wall_clock = after.as_second() + i64::from(self.zone.to_offset(after).seconds());
        let wait_for = |minute: i32| time::DAY - (wall_clock - i64::from(minute) * 60).rem_euclid(time::DAY);
        let edge = time::from_second(after.as_second() + wait_for(self.opens).min(wait_for(self.closes)));
        self.zone.following(after).next().map_or(edge, |change| edge.min(change.timestamp()))
    }
}

/// Several windows are a list or, where a format has only text, are parted by semicolons or lines.
pub fn each(text: &str) -> impl Iterator<Item = &str> {
    text.split([';', '\n']).map(str::trim).filter(|window| !window.is_empty())
}

pub fn parse_all(text: &str) -> Result<Vec<Window>, String> {
    each(text).map(Window::parse).collect()
}

/// `EST` is in the database, but has no summer time, which whoever writes it expects.
fn is_a_zone(word: &str) -> bool {
    word.contains('/') && word.starts_with(char::is_alphabetic)
        || ["utc", "gmt"].iter().any(|name| word.eq_ignore_ascii_case(name))
}

/// `1, 15` becomes `1,15`, and `1st and 3rd` becomes `1st,3rd`. Any other comma is only a space.
fn with_tight_lists(text: &str) -> String {
    let listed = text.replace(" and ", ",");
    let mut parts = listed.split(',').map(str::trim);
    let mut tight = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let first_word = part.split(' ').next().unwrap_or_default().to_lowercase();
        let is_a_number =
            first_word.starts_with(|first: char| first.is_ascii_digit()) && !first_word.contains(':');
        tight.extend([if is_a_number || days::week(&first_word).is_some() { "," } else { " " }, part]);
    }
    tight
}

/// `mon – fri` becomes `mon-fri`, and `tue + 4` becomes `tue+4`.
fn with_tight_ranges(text: &str) -> String {
    let hyphenated = text.replace(['\u{2013}', '\u{2014}'], "-").replace(" to ", "-");
    hyphenated.replace(" -", "-").replace("- ", "-").replace(" +", "+").replace("+ ", "+")
}

/// `07:00-19:00`, or `18:00-mon 06:00` for one unbroken stretch.
fn hours_of(words: &[&str], days: Days) -> Result<(i32, i32), String> {
    let no_range = || format!("`{}` is no range of hours such as 07:00-19:00", brief(&words.join(" ")));
    let (opens, rest) = words[0].split_once('-').ok_or_else(no_range)?;
    let (closes, days_later) = match (&words[1..], days::weekday(rest)) {
        ([], _) => (rest, None),
        ([closes], Some(last)) => {
            let first = days
                .only_weekday()
                .ok_or("a stretch such as Fri 18:00-Mon 06:00 begins on one day of the week")?;
            (*closes, Some(i32::from((last - first).rem_euclid(7))))
        }
        _ if matches!(days, Days::OfYear(..)) => {
            let example = "Dec 20 18:00-24:00; Dec 21-Jan 1; Jan 2 00:00-06:00";
            return Err(format!(
                "hours apply to each of its days; write a stretch of dates as in `{example}`"
            ));
        }
        _ => return Err("it has two ranges of hours; write a list of windows".into()),
    };
    let opens = minute_of(opens).filter(|opens| *opens < MINUTES_IN_A_DAY).ok_or_else(no_range)?;
    let closes = minute_of(closes).ok_or_else(no_range)? + days_later.unwrap_or(0) * MINUTES_IN_A_DAY;
    let cycle = MINUTES_IN_A_DAY * if days_later.is_some() { 7 } else { 1 };
    if opens == closes {
        return Err("it opens and closes at the same time".into());
    }
    Ok((opens, if closes < opens { closes + cycle } else { closes }))
}

fn minute_of(clock: &str) -> Option<i32> {
    let (hour, minute) = clock.split_once(':').filter(|(_, minute)| minute.len() == 2)?;
    let (hour, minute) = (i32::from(hour.parse::<u8>().ok()?), i32::from(minute.parse::<u8>().ok()?));
    Some(hour * 60 + minute).filter(|total| minute < 60 && *total <= MINUTES_IN_A_DAY)
}

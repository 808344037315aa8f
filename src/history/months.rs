//! What happened to the freezes in each month of a history.

use std::collections::BTreeMap;

use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};

use super::listed::PeriodState;
use super::span::History;
use crate::parse::time;

#[derive(Default)]
pub struct Month {
    /// Its first and last days that are within the history.
    pub from: Date,
    pub to: Date,
    pub surveys: usize,
    /// The periods that began, of which a renewal is one.
    pub opened: usize,
    /// The periods that ended in each way, and those of both that surely ended after their expiry.
    pub lifted: usize,
    pub renewed: usize,
    pub late: usize,
    /// The overrides that began.
    pub overridden: usize,
    /// The periods that had not been seen to end by the end of the month.
    pub standing: usize,
}

/// Oldest first. A month from before the first survey is listed only if something is known to have happened in it.
pub fn of(history: &History) -> Vec<Month> {
    // A host's clock may be ahead.
    let month_of = |time: Timestamp| time::date(time.min(history.until)).first_of_month();
    let first_days = month_of(history.counts.first().map_or(history.until, |first| first.time))
        .series(1.month())
        .take_while(|day| *day <= month_of(history.until));
    let mut months: BTreeMap<Date, Month> = first_days.map(|day| (day, Month::default())).collect();
    let mut count = |time: Timestamp, field: fn(&mut Month) -> &mut usize| {
        if Some(time) >= history.since {
            *field(months.entry(month_of(time)).or_default()) += 1;
        }
    };
    history.counts.iter().for_each(|survey| count(survey.time, |month| &mut month.surveys));
    history.overrides.iter().for_each(|period| count(period.started, |month| &mut month.overridden));
    for listed in &history.periods {
        count(listed.period.started.time, |month| &mut month.opened);
        let Some(end) = &listed.period.ended else { continue };
        match listed.state {
            PeriodState::Renewed => count(end.time, |month| &mut month.renewed),
            _ => count(end.time, |month| &mut month.lifted),
        }
        if listed.days_late_at_least() > Some(0) {
            count(end.time, |month| &mut month.late);
        }
    }

    let mut standing =
        history.periods.iter().filter(|listed| Some(listed.period.started.time) < history.since).count();
    let with_balance = |(first_day, month): (Date, Month)| {
        standing = (standing + month.opened).saturating_sub(month.lifted + month.renewed);
        let from = history.since.map_or(first_day, |since| time::date(since).max(first_day));
        Month { from, to: first_day.last_of_month().min(time::date(history.until)), standing, ..month }
    };
    months.into_iter().map(with_balance).collect()
}

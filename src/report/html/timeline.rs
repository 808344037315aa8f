//! The worst exemptions as bars against today.

use jiff::Timestamp;
use maud::{Markup, html};

use super::section::section;
use crate::freeze::judge::row::Row;
use crate::parse::date;
use crate::parse::text::printable;
use crate::parse::time::{self, DAY};

const MOST: usize = 25;

/// Each is in seconds.
struct Scale {
    first: i64,
    today: i64,
    last: i64,
}

/// `rows` are worst first.
pub fn chart(rows: &[Row], now: Timestamp) -> Markup {
    let shown = &rows[..rows.len().min(MOST)];
    if shown.is_empty() {
        return html! {};
    }
    let scale = Scale::of(shown, now.as_second());
    let day = |second| time::date(time::from_second(second));
    let content = html! {
        p {
            "Each bar runs from an exemption's start to its expiry. Hatching shows the time since it expired, "
            "and an arrow that it has no end."
            @if rows.len() > MOST { " These are the worst " (MOST) " of " (rows.len()) "." }
        }
        div .lanes style=(format!("--today:{:.2}%", scale.percent(scale.today))) {
            div {}
            div .axis { span { (day(scale.first)) } strong { (day(scale.today)) } span { (day(scale.last)) } }
            @for row in shown { (label(row)) (scale.lane(row)) }
        }
    };
    section("timeline", "Timeline", content)
}

fn label(row: &Row) -> Markup {
    html! {
        div {
            b { (printable(&row.host)) } " "
            small {
                (printable(row.ticket.as_deref().unwrap_or("no ticket"))) ", " (row.state.name())
                @if expiry(row).is_none() { ", no end" }
            }
        }
    }
}

fn expiry(row: &Row) -> Option<i64> {
    Some(date::parse(row.expires.as_ref()?, None).ok()?.end().as_second())
}

fn start(row: &Row, today: i64) -> i64 {
    row.since.map_or(today, |since| since.as_second()).min(expiry(row).unwrap_or(today))
}

impl Scale {
    /// One freeze from years ago, or until 2099, must not squeeze the others to nothing.
    fn of(rows: &[Row], today: i64) -> Self {
        let earliest = rows.iter().map(|row| start(row, today)).min().unwrap_or(today);
        let latest = rows.iter().filter_map(expiry).max().unwrap_or(today);
        let first = earliest.clamp(today - 365 * DAY, today - 14 * DAY);
        Self { first, today, last: latest.clamp(today + (today - first) / 4, today + 120 * DAY) }
    }

    fn percent(&self, second: i64) -> f64 {
        (second.clamp(self.first, self.last) - self.first) as f64 * 100.0 / (self.last - self.first) as f64
    }

    fn lane(&self, row: &Row) -> Markup {
        let bar = |from, to| {
            format!("left:{:.2}%;width:{:.2}%", self.percent(from), self.percent(to) - self.percent(from))
        };
        let end = expiry(row).unwrap_or(self.last);
        html! {
            div .lane {
                i .(row.state.name()) .open[expiry(row).is_none()] style=(bar(start(row, self.today), end)) {}
                @if end < self.today { i .overdue style=(bar(end, self.today)) {} }
            }
        }
    }
}

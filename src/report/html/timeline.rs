//! The worst exemptions as bars against today.

use std::io::{self, Write};

use jiff::Timestamp;

use super::escaped::Escaped;
use crate::freeze::row::Row;
use crate::parse::date;
use crate::parse::time::{self, DAY};

const MOST: usize = 25;

/// `rows` are worst first.
pub fn write(out: &mut dyn Write, rows: &[Row], now: Timestamp) -> io::Result<()> {
    let (shown, today) = (&rows[..rows.len().min(MOST)], now.as_second());
    if shown.is_empty() {
        return Ok(());
    }
    let expiry = |row: &Row| Some(date::parse(row.expires.as_ref()?, None).ok()?.end().as_second());
    let start =
        |row: &Row| row.since.map_or(today, |since| since.as_second()).min(expiry(row).unwrap_or(today));
    // One freeze from years ago, or until 2099, must not squeeze the others to nothing.
    let first = shown.iter().map(start).min().unwrap_or(today).clamp(today - 365 * DAY, today - 14 * DAY);
    let last = shown
        .iter()
        .filter_map(expiry)
        .max()
        .unwrap_or(today)
        .clamp(today + (today - first) / 4, today + 120 * DAY);
    let at = |second: i64| (second.clamp(first, last) - first) as f64 * 100.0 / (last - first) as f64;
    let bar = |class: &str, from, to| {
        format!("<i class=\"{class}\" style=\"left:{:.2}%;width:{:.2}%\"></i>", at(from), at(to) - at(from))
    };
    let day = |second| time::date(time::from_second(second));

    writeln!(
        out,
        "<section id=timeline><h2>Timeline</h2><p>Each bar runs from an exemption's start to its expiry; hatching shows the time since it expired."
    )?;
    if rows.len() > MOST {
        writeln!(out, "These are the worst {MOST} of {}.", rows.len())?;
    }
    writeln!(out, "</p><div class=lanes style=\"--today:{:.2}%\">", at(today))?;
    writeln!(
        out,
        "<b></b><div class=axis><span>{}</span><strong>today</strong><span>{}</span></div>",
        day(first),
        day(last)
    )?;
    for row in shown {
        let end = expiry(row).unwrap_or(last);
        let overdue = if end < today { bar("overdue", end, today) } else { String::new() };
        let ticket = Escaped(row.ticket.as_deref().unwrap_or("no ticket"));
        let term = bar(row.state.name(), start(row), end);
        writeln!(
            out,
            "<b>{} <small>{ticket}, {}</small></b><div class=lane>{term}{overdue}</div>",
            Escaped(&row.host),
            row.state.name()
        )?;
    }
    writeln!(out, "</div></section>")
}

//! The periods of exemption over a stretch of time.

use std::io::{self, Write};

use jiff::Timestamp;
use serde::Serialize;

use super::json_writer::{self, VERSION};
use super::page::Page;
use super::sheet::{Cell, Column, Sheet};
use super::table::Table;
use super::{judged_by, ticket_ids, workbook};
use crate::history::History;
use crate::history::figures::{Counts, TimeToLift};
use crate::history::gaps::Gap;
use crate::history::overrides::OverridePeriod;
use crate::history::period::{Period, TimeSource};
use crate::parse::text::count;
use crate::parse::time;
use crate::sources::judged_by::JudgedBy;

#[derive(Clone, Copy, Default, Eq, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    #[value(alias = "table")]
    Text,
    Json,
    /// The periods alone
    Csv,
    #[value(alias = "md")]
    Markdown,
    Xlsx,
    /// The ids of the tickets, one a line
    Tickets,
}

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    #[serde(flatten)]
    history: &'a History,
    judged_by: &'a JudgedBy,
}

const PERIODS: &[Column<Period>] = &[
    ("host", |period| Cell::of(&period.host)),
    ("state", |period| Cell::of(period.state.name())),
    ("ticket", |period| Cell::text(period.ticket.as_ref())),
    ("renews", |period| Cell::text(period.renews.as_ref())),
    ("owner", |period| Cell::text(period.owner.as_ref())),
    ("reason", |period| Cell::text(period.reason.as_ref())),
    ("started", |period| Cell::Time(period.started)),
    ("ended", |period| Cell::time(period.ended)),
    ("expires", |period| Cell::moment(period.expires.as_ref())),
    ("days", |period| Cell::Number(period.days)),
    ("days_late", |period| Cell::number(period.days_late)),
    ("days_late_at_least", |period| Cell::number(period.days_late_at_least)),
    ("days_lapsed", |period| Cell::Number(period.days_lapsed)),
    ("extensions", |period| Cell::number(Some(period.extensions))),
    ("started_from", |period| Cell::of(<&str>::from(period.started_from))),
    ("started_after", |period| Cell::time(period.started_after)),
    ("started_by", |period| Cell::text(period.started_by.as_ref())),
    ("ended_from", |period| Cell::text(period.ended_from.map(<&str>::from))),
    ("ended_after", |period| Cell::time(period.ended_after)),
    ("ended_by", |period| Cell::text(period.ended_by.as_ref())),
    ("last_seen", |period| Cell::Time(period.last_seen)),
    ("approver", |period| Cell::text(period.approver.as_ref())),
    ("ticket_state", |period| Cell::text(period.ticket_state)),
    ("source", |period| Cell::of(<&str>::from(period.source))),
    ("key", |period| Cell::of(&period.key)),
];

const OVERRIDES: &[Column<OverridePeriod>] = &[
    ("host", |period| Cell::of(&period.host)),
    ("ticket", |period| Cell::text(period.ticket.as_ref())),
    ("reason", |period| Cell::text(period.reason.as_ref())),
    ("user", |period| Cell::of(&period.user)),
    ("started", |period| Cell::Time(period.started)),
    ("ended", |period| Cell::time(period.ended)),
];

const COUNTS: &[Column<Counts>] = &[
    ("time", |counts| Cell::Time(counts.time)),
    ("hosts", |counts| Cell::number(Some(counts.hosts))),
    ("clear", |counts| Cell::number(Some(counts.clear))),
    ("frozen", |counts| Cell::number(Some(counts.frozen))),
    ("stale", |counts| Cell::number(Some(counts.stale))),
    ("unknown", |counts| Cell::number(Some(counts.unknown))),
    ("exemptions", |counts| Cell::number(Some(counts.exemptions))),
    ("overdue", |counts| Cell::number(Some(counts.overdue))),
    ("survey", |counts| Cell::of(&counts.survey)),
];

const GAPS: &[Column<Gap>] = &[
    ("kind", |gap| Cell::of(gap.kind)),
    ("host", |gap| Cell::text(gap.host.as_ref())),
    ("from", |gap| Cell::time(gap.from)),
    ("to", |gap| Cell::time(gap.to)),
    ("frozen_under", |gap| Cell::of(frozen_under(gap))),
    ("cause", |gap| Cell::of(&gap.cause)),
];

pub fn write(history: &History, judged_by: &JudgedBy, format: Format, out: &mut dyn Write) -> io::Result<()> {
    let periods = || Sheet::of("Periods", PERIODS, &history.periods);
    match format {
        Format::Text => page(history, judged_by).write_text(out),
        Format::Markdown => page(history, judged_by).write_markdown(out),
        Format::Json => json_writer::document(out, &Document { version: VERSION, history, judged_by }),
        Format::Tickets => ticket_ids::write(history.tickets(), out),
        Format::Csv => periods().write_csv(judged_by, out),
        Format::Xlsx => {
            let sheets = [
                periods(),
                Sheet::of("Overrides", OVERRIDES, &history.overrides),
                Sheet::of("Gaps", GAPS, &history.gaps),
                Sheet::of("Counts", COUNTS, &history.counts),
                Sheet::of_lines("Summary", "summary", summary(history)),
                Sheet::of_basis(judged_by),
            ];
            workbook::write(&sheets, out)
        }
    }
}

fn page(history: &History, judged_by: &JudgedBy) -> Page {
    let mut page = Page::default();
    page.section("Periods of exemption", period_table(&history.periods));
    page.section("Overrides", override_table(&history.overrides));
    page.section("Surveys", count_table(&history.counts));
    page.section("Gaps", gap_table(&history.gaps));
    let mut lines = summary(history);
    if history.periods.iter().any(|period| !period.started_from.is_exact() || period.ended_after.is_some()) {
        lines.push("A date after \"by\" is known only to within a survey, since no journal has it.".into());
    }
    page.lines(lines);
    page.list(judged_by::lines(judged_by));
    page
}

pub fn period_table<'a>(periods: impl IntoIterator<Item = &'a Period>) -> Table {
    let mut table = Table::new([
        "Host",
        "State",
        "Ticket",
        "Renews",
        "Owner",
        "Started",
        "Ended",
        "Days",
        "Days late",
        "Reason",
    ]);
    for period in periods {
        let text = |text: &Option<String>| text.clone().unwrap_or_default();
        let ticket_state = period.ticket_state.map(|state| format!(" ({state})")).unwrap_or_default();
        table.push([
            period.host.clone(),
            period.state.name().into(),
            text(&period.ticket) + &ticket_state,
            text(&period.renews),
            text(&period.owner),
            witnessed(period.started, period.started_from),
            period
                .ended
                .zip(period.ended_from)
                .map(|(ended, from)| witnessed(ended, from))
                .unwrap_or_default(),
            period.days.to_string(),
            lateness(period),
            text(&period.reason),
        ]);
    }
    table
}

fn lateness(period: &Period) -> String {
    let mut parts = Vec::new();
    match period.days_late_at_least.zip(period.days_late) {
        Some((least, most)) if least < most => parts.push(format!("{least} to {most}")),
        Some((_, days)) => parts.push(days.to_string()),
        None => {}
    }
    if period.days_lapsed > 0 {
        parts.push(format!("{} before an extension", period.days_lapsed));
    }
    parts.join("; ")
}

fn witnessed(instant: Timestamp, from: TimeSource) -> String {
    format!("{}{}", if from.is_exact() { "" } else { "by " }, time::date(instant))
}

fn minute(instant: Timestamp) -> String {
    instant.strftime("%Y-%m-%d %H:%M").to_string()
}

pub fn override_table<'a>(overrides: impl IntoIterator<Item = &'a OverridePeriod>) -> Table {
    let mut table = Table::new(["Host", "Ticket", "By", "Started (UTC)", "Ended (UTC)", "Reason"]);
    for OverridePeriod { host, ticket, reason, user, started, ended, .. } in overrides {
        let (ticket, reason) = (ticket.clone().unwrap_or_default(), reason.clone().unwrap_or_default());
        table.push([host, &ticket, user, &minute(*started), &ended.map(minute).unwrap_or_default(), &reason]);
    }
    table
}

fn count_table(counts: &[Counts]) -> Table {
    let mut table =
        Table::new(["Survey (UTC)", "Hosts", "Clear", "Frozen", "Stale", "Unknown", "Exemptions", "Overdue"]);
    for Counts { time, hosts, clear, frozen, stale, unknown, exemptions, overdue, .. } in counts {
        let numbers = [hosts, clear, frozen, stale, unknown, exemptions, overdue].map(ToString::to_string);
        table.push([minute(*time)].into_iter().chain(numbers));
    }
    table
}

pub fn gap_table(gaps: &[Gap]) -> Table {
    let mut table = Table::new(["Gap", "Host", "From", "To", "Frozen under", "Cause"]);
    let day = |instant: Option<Timestamp>| {
        instant.map(|instant| time::date(instant).to_string()).unwrap_or_default()
    };
    for gap in gaps {
        let host = gap.host.clone().unwrap_or_default();
        table.push([
            gap.kind.to_string(),
            host,
            day(gap.from),
            day(gap.to),
            frozen_under(gap),
            gap.cause.clone(),
        ]);
    }
    table
}

fn frozen_under(gap: &Gap) -> String {
    if gap.frozen && gap.tickets.is_empty() { "no ticket".into() } else { gap.tickets.join(", ") }
}

fn summary(history: &History) -> Vec<String> {
    let TimeToLift {
        ended,
        median_days,
        late,
        perhaps_late,
        median_days_late,
        most_days_late,
        still_expired,
    } = history.time_to_lift;
    let since = history.since.or(history.counts.first().map(|counts| counts.time)).unwrap_or(history.until);
    let renewals = history.periods.iter().filter(|period| period.renews.is_some()).count();
    let mut lines = vec![format!(
        "From {} to {}: {}, {}, {} and {}, in {}.",
        time::date(since),
        time::date(history.until),
        count(history.periods.len(), "period"),
        count(renewals, "renewal"),
        count(history.overrides.len(), "override"),
        count(history.gaps.len(), "gap"),
        count(history.counts.len(), "survey"),
    )];
    let has_inexact_end = history.periods.iter().any(|period| period.ended_after.is_some());
    let up_to = if has_inexact_end { "up to " } else { "" };
    if let Some(days) = median_days {
        lines.push(format!("{ended} ended, after a median of {up_to}{}.", count(days, "day")));
    }
    if let (Some(median), Some(most)) = (median_days_late, most_days_late) {
        let median = count(median, "day");
        lines.push(format!(
            "{late} ended after their expiry, by a median of {up_to}{median} and at most {most}."
        ));
    }
    let lapsed = history.periods.iter().filter(|period| period.days_lapsed > 0).count();
    if lapsed > 0 {
        lines.push(format!("{lapsed} had expired before they were extended."));
    }
    if perhaps_late > 0 {
        lines.push(format!("{perhaps_late} may have ended late, between two surveys."));
    }
    if still_expired > 0 {
        lines.push(format!("{still_expired} passed their expiry, and were not seen to end."));
    }
    lines
}

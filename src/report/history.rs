//! The tables of a history.

use std::io::{self, Write};

use serde_json::json;

use super::format::Format;
use super::tables::table::{Cell, Column, Table};
use super::{json_writer, patching, tables, ticket_ids};
use crate::history::figures::{Counts, TimeToLift};
use crate::history::gaps::Gap;
use crate::history::listed::ListedPeriod;
use crate::history::months::{self, Month};
use crate::history::overrides::OverridePeriod;
use crate::history::period::Bound;
use crate::history::span::History;
use crate::parse::text::count;
use crate::parse::time;
use crate::policy::field::Field;
use crate::rules::approvals;
use crate::sources::judged_by::JudgedBy;

/// The names are public, in JSON too: add, and never rename.
const PERIODS: &[Column<ListedPeriod>] = &[
    ("host", "Host", |row| Cell::of(&row.host)),
    ("state", "State", |row| Cell::of(row.state)),
    ("ticket", "", |row| Cell::text(row.freeze.text(Field::Ticket))),
    ("", "Ticket", |row| {
        patching::ticket_with_state(row.freeze.text(Field::Ticket), row.freeze.ticket.as_ref())
    }),
    ("renews", "Renews", |row| Cell::text(row.period.renews.as_ref())),
    ("owner", "Owner", |row| Cell::text(row.freeze.text(Field::Owner))),
    ("reason", "", |row| Cell::text(row.freeze.text(Field::Reason))),
    ("started", "", |row| Cell::Time(row.period.started.time)),
    ("", "Started", |row| in_words(&row.period.started)),
    ("ended", "", |row| Cell::time(row.period.ended.as_ref().map(|end| end.time))),
    ("", "Ended", |row| row.period.ended.as_ref().map_or(Cell::Empty, in_words)),
    ("expires", "", |row| Cell::moment(row.freeze.expiry_in_words().as_ref())),
    ("days", "Days", |row| Cell::Number(row.days())),
    ("days_late", "", |row| Cell::number(row.days_late())),
    ("days_late_at_least", "", |row| Cell::number(row.days_late_at_least())),
    ("days_lapsed", "", |row| Cell::Number(row.terms.days_lapsed)),
    ("", "Days late", lateness),
    ("", "Reason", |row| Cell::text(row.freeze.text(Field::Reason))),
    ("extensions", "", |row| Cell::count(row.terms.extensions)),
    ("started_from", "", |row| Cell::of(row.period.started.from)),
    ("started_after", "", |row| Cell::time(row.period.started.after)),
    ("started_by", "", |row| Cell::text(row.period.started.by.as_ref())),
    ("ended_from", "", |row| Cell::text(row.period.ended.as_ref().map(|end| end.from))),
    ("ended_after", "", |row| Cell::time(row.period.ended.as_ref().and_then(|end| end.after))),
    ("ended_by", "", |row| Cell::text(row.period.ended.as_ref().and_then(|end| end.by.as_ref()))),
    ("last_seen", "", |row| Cell::Time(row.period.last_seen)),
    ("approver", "Approver", |row| Cell::text(row.freeze.text(Field::Approver))),
    ("ticket_state", "", |row| Cell::text(row.freeze.ticket.as_ref().map(|ticket| ticket.state.name()))),
    ("source", "", |row| Cell::of(<&str>::from(row.freeze.record.source))),
    ("key", "", |row| Cell::of(row.freeze.key())),
    ("since", "", |row| Cell::time(row.freeze.start.map(|(since, _)| since))),
    ("changed_packages", "", |row| {
        Cell::list(Some(&row.changed_packages).filter(|changes| !changes.is_empty()))
    }),
    ("only", "Only", |row| Cell::list(Some(&row.freeze.terms.only).filter(|only| !only.is_empty()))),
    ("approved_at", "", |row| {
        let approved = row.freeze.ticket.as_ref().and_then(|ticket| ticket.approved);
        Cell::moment(approved.map(|approved| approved.at.to_string()).as_ref())
    }),
    ("approval_faults", "Faults", |row| Cell::of_all(approvals::faults_of(&row.freeze))),
];

const OVERRIDES: &[Column<OverridePeriod>] = &[
    ("host", "Host", |period| Cell::of(&period.host)),
    ("ticket", "Ticket", |period| Cell::text(period.ticket.as_ref())),
    ("reason", "Reason", |period| Cell::text(period.reason.as_ref())),
    ("user", "By", |period| Cell::of(&period.user)),
    ("started", "Started (UTC)", |period| Cell::Time(period.started)),
    ("ended", "", |period| Cell::time(period.ended)),
    ("", "Ended (UTC)", |period| {
        if period.is_for_a_run { Cell::of("with its run") } else { Cell::time(period.ended) }
    }),
    ("ticket_state", "Ticket state", |period| Cell::text(period.ticket_state.as_ref())),
    ("expires", "", |period| Cell::time(period.expires)),
    ("is_for_a_run", "", |period| Cell::of(period.is_for_a_run)),
];

const MONTHS: &[Column<Month>] = &[
    ("month", "Month", |month| Cell::of(month.from.strftime("%Y-%m"))),
    ("opened", "Opened", |month| Cell::count(month.opened)),
    ("lifted", "Lifted", |month| Cell::count(month.lifted)),
    ("renewed", "Renewed", |month| Cell::count(month.renewed)),
    ("late", "Ended late", |month| Cell::count(month.late)),
    ("overridden", "Overridden", |month| Cell::count(month.overridden)),
    ("standing", "Standing at its end", |month| Cell::count(month.standing)),
    ("surveys", "Surveys", |month| Cell::count(month.surveys)),
    ("from", "From", |month| Cell::Day(month.from)),
    ("to", "To", |month| Cell::Day(month.to)),
];

pub const COUNTS: &[Column<Counts>] = &[
    ("time", "Survey (UTC)", |counts| Cell::Time(counts.time)),
    ("hosts", "Hosts", |counts| Cell::count(counts.hosts)),
    ("clear", "Clear", |counts| Cell::count(counts.clear)),
    ("frozen", "Frozen", |counts| Cell::count(counts.frozen)),
    ("stale", "Stale", |counts| Cell::count(counts.stale)),
    ("unknown", "Unknown", |counts| Cell::count(counts.unknown)),
    ("exemptions", "Exemptions", |counts| Cell::count(counts.exemptions)),
    ("overdue", "Overdue", |counts| Cell::count(counts.overdue)),
    ("survey", "", |counts| Cell::of(&counts.survey)),
    ("unknown_exemptions", "Out of sight", |counts| Cell::count(counts.unknown_exemptions)),
];

pub const GAPS: &[Column<Gap>] = &[
    ("kind", "Gap", |gap| Cell::of(gap.kind)),
    ("host", "Host", |gap| Cell::text(gap.host.as_ref())),
    ("from", "From", |gap| Cell::time(gap.from)),
    ("to", "To", |gap| Cell::time(gap.to)),
    ("frozen_under", "Frozen under", frozen_under),
    ("cause", "Cause", |gap| Cell::of(&gap.cause)),
];

pub fn period_table(history: &History) -> Table {
    Table::of("Periods", PERIODS, &history.periods).without_empty(&["Approver", "Only", "Faults"])
}

pub fn override_table(history: &History) -> Table {
    Table::of("Overrides", OVERRIDES, &history.overrides).without_empty(&["Ticket state"])
}

pub fn month_table(history: &History) -> Table {
    Table::of("Months", MONTHS, &months::of(history))
}

pub fn write(history: &History, judged_by: &JudgedBy, format: Format, out: &mut dyn Write) -> io::Result<()> {
    let History { since, until, periods, overrides, counts, gaps, .. } = history;
    let (table, time_to_lift) = (period_table(history), TimeToLift::of(periods));
    let holds = Table::of("Holds", patching::HOLDS, &history.holds).under("Holds");
    let changes = Table::of("Changed while frozen", patching::BREACHES, &history.breaches)
        .under("Changed while frozen");
    match format {
        Format::Tickets => ticket_ids::write(history.tickets(), out),
        Format::Json => {
            let document = json!({
                "since": since, "until": until, "periods": table.to_json(), "overrides": overrides,
                "counts": counts, "gaps": gaps, "time_to_lift": time_to_lift, "holds": holds.to_json(),
                "changed_while_frozen": changes.to_json(), "months": month_table(history).to_json(), "judged_by": judged_by,
            });
            json_writer::versioned(out, &document)
        }
        _ => {
            let all = vec![
                table.under("Periods of exemption"),
                override_table(history).under("Overrides"),
                Table::of("Gaps", GAPS, gaps).under("Gaps"),
                Table::of("Counts", COUNTS, counts).under("Surveys"),
                holds,
                changes,
                month_table(history).under("Months"),
            ];
            tables::write(all, summary(history, time_to_lift), judged_by, format, out)
        }
    }
}

fn in_words(bound: &Bound) -> Cell {
    Cell::of(format!("{}{}", if bound.is_exact() { "" } else { "by " }, time::date(bound.time)))
}

fn lateness(row: &ListedPeriod) -> Cell {
    let mut parts = Vec::new();
    match row.days_late_at_least().zip(row.days_late()) {
        Some((least, most)) if least < most => parts.push(format!("{least} to {most}")),
        Some((_, days)) => parts.push(days.to_string()),
        None => {}
    }
    if row.terms.days_lapsed > 0 {
        parts.push(format!("{} before an extension", row.terms.days_lapsed));
    }
    Cell::list(Some(&parts))
}

fn frozen_under(gap: &Gap) -> Cell {
    if gap.frozen && gap.tickets.is_empty() {
        Cell::of("no ticket")
    } else {
        Cell::of(gap.tickets.join(", "))
    }
}

fn summary(history: &History, figures: TimeToLift) -> Vec<String> {
    let periods = || history.periods.iter().map(|listed| &listed.period);
    // With no first day, a host's journal and dates may reach back before the first survey.
    let from = history.since.map_or("Up".into(), |since| format!("From {}", time::date(since)));
    let mut lines = vec![format!(
        "{from} to {}: {}, {}, {} and {}, in {}.",
        time::date(history.until),
        count(history.periods.len(), "period"),
        count(periods().filter(|period| period.renews.is_some()).count(), "renewal"),
        count(history.overrides.len(), "override"),
        count(history.gaps.len(), "gap"),
        count(history.counts.len(), "survey"),
    )];
    let has_inexact_end = periods().flat_map(|period| &period.ended).any(|end| !end.is_exact());
    let up_to = if has_inexact_end { "up to " } else { "" };
    if let Some(days) = figures.median_days {
        lines.push(format!("{} ended, after a median of {up_to}{}.", figures.ended, count(days, "day")));
    }
    if let (Some(median), Some(most)) = (figures.median_days_late, figures.most_days_late) {
        let (late, median) = (figures.late, count(median, "day"));
        lines.push(format!(
            "{late} ended after their expiry, by a median of {up_to}{median} and at most {most}."
        ));
    }
    let lapsed = history.periods.iter().filter(|listed| listed.terms.days_lapsed > 0).count();
    let others = [
        (lapsed, "had expired before they were extended"),
        (figures.perhaps_late, "may have ended late, between two surveys"),
        (figures.still_expired, "passed their expiry, and were not seen to end"),
    ];
    lines.extend(
        others.iter().filter(|(number, _)| *number > 0).map(|(number, words)| format!("{number} {words}.")),
    );
    if has_inexact_end || periods().any(|period| !period.started.is_exact()) {
        lines.push("A date after \"by\" is known only to within a survey, since no journal has it.".into());
    }
    lines
}

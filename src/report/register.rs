//! The register's tables.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::format::Format;
use super::json::CoverageRecord;
use super::tables::table::{Cell, Column, Table};
use super::{json_writer, patching, tables, text, ticket_ids};
use crate::audit::register::{Blackout, HostOverride, Register, UnknownHost};
use crate::audit::summary::{DATA_AGE, Summary};
use crate::freeze::judge::row::Row;
use crate::freeze::recognise::record::Source;
use crate::parse::text::{brief, count};
use crate::parse::time;
use crate::policy::rule_name::RuleName;

const SECURITY_UPDATES: &str = "Security updates";

const EXEMPTIONS: &[Column<Row>] = &[
    ("host", "Host", |row| Cell::of(&row.host)),
    ("state", "State", |row| Cell::of(row.state.name())),
    ("age_days", "", |row| Cell::number(row.age_days)),
    ("", "Age", |row| Cell::text(row.age_days.map(|days| format!("{days} d")))),
    ("", SECURITY_UPDATES, |row| Cell::count_of(row.pending_security)),
    ("expires", "Expires", |row| Cell::moment(row.expires.as_ref())),
    ("ticket", "Ticket", |row| Cell::text(row.ticket.as_ref())),
    ("ticket_state", "Ticket state", |row| Cell::text(row.ticket_state)),
    ("owner", "Owner", |row| Cell::text(row.owner.as_ref())),
    ("", "Approver", |row| Cell::text(row.approver.as_ref())),
    ("reason", "", |row| Cell::text(row.reason.as_ref())),
    ("", "Reason", reason_with_terms),
    ("since", "", |row| Cell::time(row.since)),
    ("key", "", |row| Cell::of(&row.key)),
    ("source", "", |row| Cell::of(<&str>::from(row.source))),
    ("approver", "", |row| Cell::text(row.approver.as_ref())),
    ("starts", "", |row| Cell::moment(row.starts.as_ref())),
    ("only", "", |row| Cell::list(row.only.as_ref())),
    ("during", "", |row| Cell::list(row.during.as_ref())),
    ("except", "", |row| Cell::list(row.except.as_ref())),
    ("pending_security", "", |row| Cell::count_of(row.pending_security)),
    ("ticket_status", "", |row| Cell::text(row.ticket_status.as_ref())),
    ("path", "", |row| Cell::of(&row.path)),
];

pub const UNKNOWN: &[Column<UnknownHost>] = &[
    ("host", "Unknown host", |listed| Cell::of(&listed.unknown.host)),
    ("cause", "Cause", |listed| Cell::of(&listed.unknown.cause)),
    ("last_seen", "Last seen", |listed| Cell::time(listed.last_seen)),
    ("last_exemptions", "Its exemptions then", last_exemptions),
];

const CALENDAR: &[Column<Blackout>] = &[
    ("", "Calendar", |entry| reason_with_terms(&entry.row)),
    ("reason", "", |entry| Cell::text(entry.row.reason.as_ref())),
    ("state", "State", |entry| Cell::of(entry.row.state.name())),
    ("starts", "", |entry| Cell::moment(entry.row.starts.as_ref())),
    ("expires", "Expires", |entry| Cell::moment(entry.row.expires.as_ref())),
    ("ticket", "Ticket", |entry| Cell::text(entry.row.ticket.as_ref())),
    ("owner", "Owner", |entry| Cell::text(entry.row.owner.as_ref())),
    ("approver", "Approver", |entry| Cell::text(entry.row.approver.as_ref())),
    ("only", "", |entry| Cell::list(entry.row.only.as_ref())),
    ("during", "", |entry| Cell::list(entry.row.during.as_ref())),
    ("except", "", |entry| Cell::list(entry.row.except.as_ref())),
    ("hosts", "Hosts", |entry| Cell::count(entry.hosts)),
    ("calendars", "", |entry| Cell::of_all(&entry.calendars)),
];

pub const OVERRIDES: &[Column<HostOverride>] = &[
    ("host", "Overridden host", |lasting| Cell::of(&lasting.host)),
    ("", "Override", |lasting| Cell::of(lasting.terms.describe())),
    ("ticket", "", |lasting| Cell::of(&lasting.terms.ticket)),
    ("reason", "", |lasting| Cell::of(&lasting.terms.reason)),
    ("user", "", |lasting| Cell::of(&lasting.terms.user)),
    ("since", "", |lasting| Cell::Time(lasting.terms.since)),
    ("expires", "", |lasting| Cell::Time(lasting.terms.expires)),
    ("ticket_state", "Ticket state", |lasting| Cell::text(lasting.ticket_state)),
];

/// CSV is one table, so it accounts for the unknown hosts in rows like those of the exemptions.
const UNKNOWN_AMONG_EXEMPTIONS: &[Column<UnknownHost>] = &[
    UNKNOWN[0],
    ("state", "", |_| Cell::of("unknown")),
    ("reason", "", |listed| Cell::of(&listed.unknown.cause)),
    UNKNOWN[2],
    UNKNOWN[3],
];

#[derive(serde::Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    register: &'a Register,
    holds: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    tickets: Option<Value>,
    summary: Value,
}

pub fn exemption_table<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Table {
    Table::of("Exemptions", EXEMPTIONS, rows).without_empty(&[SECURITY_UPDATES, "Approver"])
}

pub fn calendar_table(register: &Register) -> Table {
    Table::of("Calendar", CALENDAR, &register.calendar).without_empty(&["Ticket", "Owner", "Approver"])
}

pub fn override_table(register: &Register) -> Table {
    Table::of("Overrides", OVERRIDES, &register.overrides).without_empty(&["Ticket state"])
}

/// `tickets` has one row a ticket, and takes the place of the freezes and the holds wherever there is no room for both.
pub fn write(
    register: &Register,
    summary: &Summary,
    tickets: Option<Table>,
    format: Format,
    out: &mut dyn Write,
) -> io::Result<()> {
    let exemptions = || exemption_table(&register.exemptions);
    let holds = || Table::of("Holds", patching::HOLDS, &register.holds);
    let calendar =
        || Table::of("Calendar", &EXEMPTIONS[1..], register.calendar.iter().map(|entry| &entry.row));
    let unknown = Table::of("Unknown", UNKNOWN, &register.unknown);
    let tables = match (format, tickets) {
        (Format::Json, tickets) => {
            let (holds, tickets) = (holds().to_json(), tickets.map(|table| table.to_json()));
            return json_writer::versioned(
                out,
                &Document { register, holds, tickets, summary: summary_record(summary) },
            );
        }
        (Format::Tickets, _) => return ticket_ids::write(register.tickets(), out),
        (Format::Xlsx, tickets) => {
            let patch_state = Table::of("Patching", patching::PATCHING, &register.patching);
            let sheets = [
                exemptions(),
                unknown,
                calendar(),
                override_table(register),
                other_hosts(register),
                holds(),
                patch_state,
            ];
            tickets.into_iter().chain(sheets).collect()
        }
        (Format::Csv, Some(mut tickets)) => {
            tickets.append(Table::of("", UNKNOWN_AMONG_EXEMPTIONS, &register.unknown));
            vec![tickets]
        }
        (Format::Csv, None) => {
            let mut whole = exemptions();
            let parts = [
                calendar(),
                Table::of("", UNKNOWN_AMONG_EXEMPTIONS, &register.unknown),
                other_hosts(register),
                Table::of("", patching::HOLDS_AMONG_EXEMPTIONS, &register.holds),
            ];
            parts.into_iter().for_each(|part| whole.append(part));
            vec![whole]
        }
        (_, tickets) => {
            tables::lead(
                patching::most_dangerous(register).map(|words| format!("Most dangerous: the {words}")),
                format,
                out,
            )?;
            let mut shown = tickets.map_or_else(
                || vec![exemptions(), patching::shared_holds(&register.holds)],
                |table| vec![table],
            );
            shown.extend([calendar_table(register), override_table(register), unknown]);
            shown
        }
    };
    tables::write(tables, closing_lines(register, summary), &summary.judged_by, format, out)
}

/// The register runs no rule, but it needs what these rules need.
fn summary_record(summary: &Summary) -> Value {
    let related = [RuleName::StaleFreeze, RuleName::StaleHold, RuleName::UnpatchedHost].map(RuleName::as_str);
    let mut record = json!(CoverageRecord::new(summary));
    record["not_checked"] = summary
        .not_checked()
        .into_iter()
        .filter(|rule| related.contains(rule) || *rule == DATA_AGE)
        .collect();
    record
}

fn other_hosts(register: &Register) -> Table {
    let by_calendar =
        register.frozen_by_calendar.iter().map(|host| vec![Cell::of(host), Cell::of("calendar")]);
    let clear = register.clear.iter().map(|host| vec![Cell::of(host), Cell::of("clear")]);
    let mut table = Table::of_rows(["host", "state"], by_calendar.chain(clear));
    table.name = "Other hosts";
    table
}

fn reason_with_terms(row: &Row) -> Cell {
    let in_inventory = if row.source == Source::Inventory { "in the inventory" } else { "" };
    let terms: Vec<&str> = [&row.limits, in_inventory].into_iter().filter(|term| !term.is_empty()).collect();
    let reason = row.reason.as_deref().unwrap_or_default();
    if terms.is_empty() {
        Cell::of(reason)
    } else {
        Cell::of(format!("{} ({})", brief(reason), terms.join(", ")).trim_start())
    }
}

/// `CHG0004417 (expired, until 2026-11-01, owner storage)`
fn last_exemptions(listed: &UnknownHost) -> Cell {
    let describe = |row: &Row| {
        let mut terms = vec![row.state.name().to_owned()];
        terms.extend(row.expires.as_ref().map(|expires| format!("until {expires}")));
        terms.extend(row.owner.as_ref().map(|owner| format!("owner {owner}")));
        terms.extend(row.approver.as_ref().map(|approver| format!("approved by {approver}")));
        format!("{} ({})", row.ticket.as_deref().unwrap_or("no ticket"), terms.join(", "))
    };
    Cell::list(Some(&listed.last_exemptions.iter().map(describe).collect()))
}

fn closing_lines(register: &Register, summary: &Summary) -> Vec<String> {
    let mut lines: Vec<String> =
        register.unlisted(summary).map(|unknown| format!("not seen: {unknown}")).collect();
    let known = if register.unknown.is_empty() { "" } else { " known" };
    lines.push(format!(
        "{}{known} as of {}.",
        count(register.exemptions.len(), "exemption"),
        time::date(summary.as_of)
    ));
    lines.extend(patching::summary(register));
    lines.extend(text::partly_checked(summary));
    lines.extend(text::verdicts(summary));
    lines.extend(text::data_age(summary));
    lines
}

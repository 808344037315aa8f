//! The register: who is exempt, since when, until when and under which ticket, and who is unknown.

use std::collections::HashSet;
use std::io::{self, Write};

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use super::json::CoverageRecord;
use super::json_writer::{self, VERSION};
use super::table::{Format, Table, markdown};
use super::text;
use crate::audit::host::HostReport;
use crate::audit::summary::Summary;
use crate::freeze::judgement::Verdict;
use crate::freeze::overriding::Override;
use crate::freeze::record::Source;
use crate::freeze::row::Row;
use crate::parse::text::{count, printable};
use crate::parse::time;

pub const TITLES: [&str; 8] =
    ["Host", "State", "Age", "Expires", "Ticket", "Ticket state", "Owner", "Reason"];

#[derive(Default)]
pub struct Register {
    pub rows: Vec<Row>,
    pub unknown: Vec<Unknown>,
    clear: Vec<String>,
    /// By their JSON, since many hosts share each.
    calendar: IndexMap<String, Blackout>,
    /// The hosts that nothing but the calendar freezes, and that so have no row.
    frozen_by_calendar: Vec<String>,
    overrides: Vec<HostOverride>,
}

/// An entry of the policy's calendar.
#[derive(Serialize)]
struct Blackout {
    #[serde(flatten)]
    row: Row,
    hosts: usize,
}

#[derive(Serialize)]
struct HostOverride {
    host: String,
    #[serde(flatten)]
    terms: Override,
}

#[derive(Clone, Serialize)]
pub struct Unknown {
    pub host: String,
    pub cause: String,
}

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    exemptions: &'a [Row],
    unknown: Vec<Unknown>,
    clear: &'a [String],
    calendar: Vec<&'a Blackout>,
    frozen_by_calendar: &'a [String],
    overrides: &'a [HostOverride],
    summary: CoverageRecord<'a>,
}

/// A row under `TITLES`.
pub fn cells(row: &Row) -> [String; 8] {
    let cell = |text: &Option<String>| text.clone().unwrap_or_default();
    [
        row.host.clone(),
        row.state.name().into(),
        row.age_days.map(|days| format!("{days} d")).unwrap_or_default(),
        cell(&row.expires),
        cell(&row.ticket),
        row.ticket_state.unwrap_or_default().into(),
        cell(&row.owner),
        reason_with_terms(row),
    ]
}

fn reason_with_terms(row: &Row) -> String {
    let in_inventory = if row.source == Source::Inventory { "in the inventory" } else { "" };
    let terms: Vec<&str> = [&row.limits, in_inventory].into_iter().filter(|term| !term.is_empty()).collect();
    let reason = row.reason.clone().unwrap_or_default();
    if terms.is_empty() { reason } else { format!("{reason} ({})", terms.join(", ")).trim_start().into() }
}

const CSV_TITLES: [&str; 16] = [
    "host",
    "state",
    "age_days",
    "expires",
    "ticket",
    "ticket_state",
    "owner",
    "reason",
    "since",
    "key",
    "source",
    "approver",
    "starts",
    "only",
    "during",
    "except",
];

fn csv_cells(row: &Row) -> [String; 16] {
    fn cell(value: &Option<impl ToString>) -> String {
        value.as_ref().map(ToString::to_string).unwrap_or_default()
    }
    fn list(items: &Option<Vec<impl ToString>>) -> String {
        items.iter().flatten().map(ToString::to_string).collect::<Vec<_>>().join("; ")
    }
    [
        row.host.clone(),
        row.state.name().into(),
        cell(&row.age_days),
        cell(&row.expires),
        cell(&row.ticket),
        cell(&row.ticket_state),
        cell(&row.owner),
        cell(&row.reason),
        cell(&row.since),
        row.key.clone(),
        <&str>::from(row.source).into(),
        cell(&row.approver),
        cell(&row.starts),
        list(&row.only),
        list(&row.during),
        list(&row.except),
    ]
}

fn csv_cells_of_host<'a>(host: &'a str, state: &'a str, reason: &'a str) -> [&'a str; 16] {
    let mut cells = [""; 16];
    (cells[0], cells[1], cells[7]) = (host, state, reason);
    cells
}

impl Register {
    pub fn add(&mut self, HostReport { host, judgement, .. }: &HostReport, now: Timestamp) {
        self.rows.extend(judgement.exemptions.iter().map(|exemption| Row::new(host, exemption, now)));
        for entry in &judgement.calendar {
            let row = Row { key: "calendar".into(), ..Row::new("", entry, now) };
            self.calendar.entry(json!(row).to_string()).or_insert(Blackout { row, hosts: 0 }).hosts += 1;
        }
        self.overrides
            .extend(judgement.overriding.clone().map(|terms| HostOverride { host: host.clone(), terms }));
        match judgement.verdict() {
            Verdict::Unknown => {
                let causes: Vec<String> = judgement.problems.iter().map(ToString::to_string).collect();
                self.unknown.push(Unknown { host: host.clone(), cause: causes.join("; ") });
            }
            Verdict::Clear => self.clear.push(host.clone()),
            Verdict::Frozen if !judgement.exemptions.iter().any(|exemption| exemption.blocks(&[])) => {
                self.frozen_by_calendar.push(host.clone())
            }
            Verdict::Frozen | Verdict::Stale => {}
        }
    }

    /// Worst first, then oldest first.
    pub fn sort(&mut self) {
        self.rows.sort_by_key(|row| (row.state, row.since.is_none(), row.since));
    }

    pub fn write(&self, format: Format, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Json => json_writer::document(out, &self.document(summary)),
            Format::Csv => self.csv(summary).write_csv(out),
            Format::Text => {
                self.tables().iter().try_for_each(|table| table.write_text(out))?;
                self.closing_lines(summary).iter().try_for_each(|line| writeln!(out, "{}", printable(line)))
            }
            Format::Markdown => {
                self.tables().iter().try_for_each(|table| table.write_markdown(out))?;
                self.closing_lines(summary).iter().try_for_each(|line| writeln!(out, "{}", markdown(line)))
            }
        }
    }

    /// The unknown hosts, then whatever else was not seen, under an empty name.
    fn all_unknown(&self, summary: &Summary) -> Vec<Unknown> {
        let of_no_host = summary.unseen.iter().filter(|unseen| unseen.host.is_none());
        let others = of_no_host.map(|unseen| Unknown { host: String::new(), cause: unseen.cause.clone() });
        self.unknown.iter().cloned().chain(others).collect()
    }

    fn document<'a>(&'a self, summary: &'a Summary) -> Document<'a> {
        Document {
            version: VERSION,
            exemptions: &self.rows,
            unknown: self.all_unknown(summary),
            clear: &self.clear,
            calendar: self.calendar.values().collect(),
            frozen_by_calendar: &self.frozen_by_calendar,
            overrides: &self.overrides,
            summary: CoverageRecord::new(summary),
        }
    }

    /// With no room for a footer, CSV accounts for the other hosts in rows of their own.
    fn csv(&self, summary: &Summary) -> Table {
        let mut table = Table::new(CSV_TITLES);
        for row in self.rows.iter().chain(self.calendar.values().map(|blackout| &blackout.row)) {
            table.push(csv_cells(row));
        }
        for Unknown { host, cause } in &self.all_unknown(summary) {
            table.push(csv_cells_of_host(host, "unknown", cause));
        }
        for host in &self.frozen_by_calendar {
            table.push(csv_cells_of_host(host, "calendar", ""));
        }
        for host in &self.clear {
            table.push(csv_cells_of_host(host, "clear", ""));
        }
        table
    }

    fn tables(&self) -> Vec<Table> {
        let mut exemptions = Table::new(TITLES);
        for row in &self.rows {
            exemptions.push(cells(row));
        }
        let mut unknown = Table::new(["Unknown host", "Cause"]);
        for Unknown { host, cause } in &self.unknown {
            unknown.push([host, cause]);
        }
        let mut calendar = Table::new(["Calendar", "State", "Expires", "Hosts"]);
        for Blackout { row, hosts } in self.calendar.values() {
            calendar.push([
                reason_with_terms(row),
                row.state.name().into(),
                row.expires.clone().unwrap_or_default(),
                hosts.to_string(),
            ]);
        }
        let mut overrides = Table::new(["Overridden host", "Override"]);
        for HostOverride { host, terms } in &self.overrides {
            overrides.push([host, &terms.describe()]);
        }
        [exemptions, calendar, overrides, unknown].into_iter().filter(|table| !table.is_empty()).collect()
    }

    fn closing_lines(&self, summary: &Summary) -> Vec<String> {
        let in_table: HashSet<&String> = self.unknown.iter().map(|unknown| &unknown.host).collect();
        let mut lines = Vec::new();
        for unseen in &summary.unseen {
            if unseen.host.as_ref().is_none_or(|host| !in_table.contains(host)) {
                lines.push(format!("not seen: {unseen}"));
            }
        }
        let known = if self.unknown.is_empty() { "" } else { " known" };
        lines.push(format!(
            "{}{known} as of {}.",
            count(self.rows.len(), "exemption"),
            time::date(summary.as_of)
        ));
        lines.extend(text::verdicts(summary));
        lines.extend(text::data_age(summary));
        lines
    }
}

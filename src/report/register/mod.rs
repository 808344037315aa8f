//! The register: who is exempt, since when, until when and under which ticket, and who is unknown.

pub mod owners;
mod sheets;

use std::collections::HashSet;
use std::io::{self, Write};

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use super::json::CoverageRecord;
use super::json_writer::{self, VERSION};
use super::page::Page;
use super::table::Table;
use super::{judged_by, text, ticket_ids, workbook};
use crate::audit::host::HostReport;
use crate::audit::summary::{Summary, Unseen};
use crate::freeze::judge::judgement::Verdict;
use crate::freeze::judge::overriding::Override;
use crate::freeze::judge::row::Row;
use crate::freeze::recognise::record::Source;
use crate::parse::text::count;
use crate::parse::time;

#[derive(Clone, Copy, Default, Eq, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    #[value(alias = "table")]
    Text,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
    Xlsx,
    /// The ids of the tickets, one a line
    Tickets,
}

const TITLES: [&str; 8] = ["Host", "State", "Age", "Expires", "Ticket", "Ticket state", "Owner", "Reason"];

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

#[derive(Clone, Default, Serialize)]
pub struct Unknown {
    pub host: String,
    pub cause: String,
    /// When its freezes could last be read, and those freezes, judged as of the report.
    pub last_seen: Option<Timestamp>,
    pub last_exemptions: Vec<Row>,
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
fn cells(row: &Row) -> [String; 8] {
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

pub fn exemption_table<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Table {
    let mut table = Table::new(TITLES);
    for row in rows {
        table.push(cells(row));
    }
    table
}

pub fn unknown_table<'a>(hosts: impl IntoIterator<Item = &'a Unknown>) -> Table {
    let mut table = Table::new(["Unknown host", "Cause", "Last seen", "Its exemptions then"]);
    for unknown in hosts {
        let last_seen = unknown.last_seen.map(|seen| time::date(seen).to_string()).unwrap_or_default();
        table.push([&unknown.host, &unknown.cause, &last_seen, &unknown.last_exemptions_in_words()]);
    }
    table
}

impl Unknown {
    /// `CHG0004417 (expired, until 2026-11-01, owner storage)`
    fn last_exemptions_in_words(&self) -> String {
        let describe = |row: &Row| {
            let mut terms = vec![row.state.name().to_owned()];
            terms.extend(row.expires.as_ref().map(|expires| format!("until {expires}")));
            terms.extend(row.owner.as_ref().map(|owner| format!("owner {owner}")));
            format!("{} ({})", row.ticket.as_deref().unwrap_or("no ticket"), terms.join(", "))
        };
        self.last_exemptions.iter().map(describe).collect::<Vec<_>>().join("; ")
    }
}

impl Register {
    pub fn add(&mut self, HostReport { host, judgement, last_seen, .. }: &HostReport, now: Timestamp) {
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
                let last_exemptions = last_seen.iter().flat_map(|last| &last.exemptions);
                self.unknown.push(Unknown {
                    host: host.clone(),
                    cause: causes.join("; "),
                    last_seen: last_seen.as_ref().map(|last| last.time),
                    last_exemptions: last_exemptions
                        .map(|exemption| Row::new(host, exemption, now))
                        .collect(),
                });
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
            Format::Csv => self.whole_sheet(summary).write_csv(&summary.judged_by, out),
            Format::Xlsx => workbook::write(&self.sheets(summary), out),
            Format::Text => self.page(summary).write_text(out),
            Format::Markdown => self.page(summary).write_markdown(out),
            Format::Tickets => ticket_ids::write(self.tickets(), out),
        }
    }

    pub fn tickets(&self) -> impl Iterator<Item = &str> {
        self.all_rows().filter_map(|row| row.ticket.as_deref())
    }

    /// Those that are known, and those that unknown hosts had when they were last seen.
    fn all_rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().chain(self.unknown.iter().flat_map(|unknown| &unknown.last_exemptions))
    }

    /// The unknown hosts, then whatever else was not seen, under an empty name.
    fn all_unknown(&self, summary: &Summary) -> Vec<Unknown> {
        let of_no_host = summary.unseen.iter().filter(|unseen| unseen.host.is_none());
        let others = of_no_host.map(|unseen| Unknown { cause: unseen.cause.clone(), ..Unknown::default() });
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

    fn page(&self, summary: &Summary) -> Page {
        let mut page = Page::default();
        page.table(exemption_table(&self.rows));
        page.table(self.calendar_table());
        page.table(self.override_table());
        page.table(unknown_table(&self.unknown));
        page.lines(self.closing_lines(summary));
        page.list(judged_by::lines(&summary.judged_by));
        page
    }

    pub fn calendar_table(&self) -> Table {
        let mut table = Table::new(["Calendar", "State", "Expires", "Hosts"]);
        for Blackout { row, hosts } in self.calendar.values() {
            let expires = row.expires.clone().unwrap_or_default();
            table.push([reason_with_terms(row), row.state.name().into(), expires, hosts.to_string()]);
        }
        table
    }

    pub fn override_table(&self) -> Table {
        let mut table = Table::new(["Overridden host", "Override"]);
        for HostOverride { host, terms } in &self.overrides {
            table.push([host, &terms.describe()]);
        }
        table
    }

    /// What was not seen, and is not in the table of unknown hosts.
    pub fn other_unseen<'a>(&self, summary: &'a Summary) -> Vec<&'a Unseen> {
        let in_table: HashSet<&String> = self.unknown.iter().map(|unknown| &unknown.host).collect();
        let is_other = |unseen: &&Unseen| unseen.host.as_ref().is_none_or(|host| !in_table.contains(host));
        summary.unseen.iter().filter(is_other).collect()
    }

    fn closing_lines(&self, summary: &Summary) -> Vec<String> {
        let mut lines = Vec::new();
        for unseen in self.other_unseen(summary) {
            lines.push(format!("not seen: {unseen}"));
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

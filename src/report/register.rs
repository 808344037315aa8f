//! The register: who is exempt, since when, until when and under which ticket, and who is unknown.

use std::collections::HashSet;
use std::io::{self, Write};

use jiff::Timestamp;
use serde::Serialize;

use super::json::CoverageRecord;
use super::json_writer::{self, VERSION};
use super::table::{Format, Table, markdown};
use super::text;
use crate::audit::host::HostReport;
use crate::audit::summary::Summary;
use crate::freeze::judgement::Verdict;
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
        cell(&row.reason),
    ]
}

impl Register {
    pub fn add(&mut self, HostReport { host, judgement, .. }: &HostReport, now: Timestamp) {
        self.rows.extend(Row::all(host, judgement, now));
        match judgement.verdict {
            Verdict::Unknown => {
                let causes: Vec<String> = judgement.problems.iter().map(ToString::to_string).collect();
                self.unknown.push(Unknown { host: host.clone(), cause: causes.join("; ") });
            }
            Verdict::Clear => self.clear.push(host.clone()),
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
            summary: CoverageRecord::new(summary),
        }
    }

    /// With no room for a footer, CSV accounts for the other hosts in rows of their own.
    fn csv(&self, summary: &Summary) -> Table {
        let mut table = Table::new([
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
        ]);
        for row in &self.rows {
            let [host, state, _, expires, ticket, ticket_state, owner, reason] = cells(row);
            let age = row.age_days.map(|days| days.to_string()).unwrap_or_default();
            let since = row.since.map(|since| since.to_string()).unwrap_or_default();
            table.push([
                host,
                state,
                age,
                expires,
                ticket,
                ticket_state,
                owner,
                reason,
                since,
                row.key.clone(),
            ]);
        }
        for Unknown { host, cause } in &self.all_unknown(summary) {
            table.push([host, "unknown", "", "", "", "", "", cause, "", ""]);
        }
        for host in &self.clear {
            table.push([host, "clear", "", "", "", "", "", "", "", ""]);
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
        [exemptions, unknown].into_iter().filter(|table| !table.is_empty()).collect()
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

//! The register: who is exempt, since when, until when and under which ticket, and who is unknown.

use std::io::{self, Write};

use jiff::Timestamp;
use serde::Serialize;

use super::table::{Table, markdown};
use super::{Report, json, text};
use crate::audit::{HostReport, Summary};
use crate::exemption::{Exemption, Judgement, State, Verdict};
use crate::policy::Field;
use crate::text::printable;
use crate::time;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    #[value(alias = "table")]
    Text,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
}

/// One exemption, as the register, the guard and the module all give it.
#[derive(Serialize)]
pub struct Row {
    pub host: String,
    pub key: String,
    #[serde(serialize_with = "state_name")]
    pub state: State,
    pub ticket: Option<String>,
    pub ticket_state: Option<&'static str>,
    /// The export's own word for the ticket's state.
    pub ticket_status: Option<String>,
    pub owner: Option<String>,
    pub reason: Option<String>,
    pub since: Option<Timestamp>,
    /// As written, if it cannot be read.
    pub expires: Option<String>,
    pub age_days: Option<i64>,
    pub path: String,
}

fn state_name<S: serde::Serializer>(state: &State, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(state.name())
}

impl Row {
    pub fn new(host: &str, exemption: &Exemption, now: Timestamp) -> Self {
        let text = |field| exemption.text(field).map(String::from);
        let since = exemption.start.map(|(start, _)| start);
        Self {
            host: host.into(),
            key: exemption.key.clone(),
            state: exemption.state,
            ticket: text(Field::Ticket),
            ticket_state: exemption.ticket_state.as_ref().map(|state| state.name()),
            ticket_status: exemption.ticket_state.as_ref().and_then(|state| state.label()).map(String::from),
            owner: text(Field::Owner),
            reason: text(Field::Reason),
            since,
            expires: exemption.expires().map(|expires| expires.to_string()).or_else(|| text(Field::Expires)),
            age_days: since.map(|since| (since.duration_until(now).as_secs() / time::DAY).max(0)),
            path: exemption.path.clone(),
        }
    }

    pub fn all(host: &str, judgement: &Judgement, now: Timestamp) -> Vec<Self> {
        judgement.exemptions.iter().map(|exemption| Self::new(host, exemption, now)).collect()
    }

    pub const TITLES: [&str; 8] =
        ["Host", "State", "Age", "Expires", "Ticket", "Ticket state", "Owner", "Reason"];

    pub fn cells(&self) -> [String; 8] {
        let cell = |text: &Option<String>| text.clone().unwrap_or_default();
        let age = self.age_days.map(|days| format!("{days} d"));
        let ticket_state = self.ticket_state.unwrap_or_default().into();
        let Self { host, expires, ticket, owner, reason, .. } = self;
        [
            host.clone(),
            self.state.name().into(),
            cell(&age),
            cell(expires),
            cell(ticket),
            ticket_state,
            cell(owner),
            cell(reason),
        ]
    }
}

#[derive(Serialize)]
pub struct Unknown {
    pub host: String,
    pub cause: String,
}

#[derive(Default)]
pub struct Register {
    format: Format,
    now: Timestamp,
    pub rows: Vec<Row>,
    pub unknown: Vec<Unknown>,
    clear: Vec<String>,
}

impl Register {
    pub fn new(format: Format, now: Timestamp) -> Self {
        Self { format, now, ..Self::default() }
    }

    /// Worst first, then oldest first.
    pub fn sort(&mut self) {
        self.rows.sort_by_key(|row| (row.state, row.since.is_none(), row.since));
    }

    fn table(&self) -> Table {
        let mut table = Table::new(Row::TITLES);
        self.rows.iter().for_each(|row| table.push(row.cells()));
        table
    }

    fn unknown_table(&self) -> Table {
        let mut table = Table::new(["Unknown host", "Cause"]);
        self.unknown.iter().for_each(|unknown| table.push([&unknown.host, &unknown.cause]));
        table
    }

    /// With no room for a footer, CSV accounts for the other hosts in rows of their own.
    fn csv(&self) -> Table {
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
            let mut cells = row.cells();
            cells[2] = row.age_days.map(|days| days.to_string()).unwrap_or_default();
            table.push(
                cells
                    .into_iter()
                    .chain([row.since.map(|since| since.to_string()).unwrap_or_default(), row.key.clone()]),
            );
        }
        for Unknown { host, cause } in &self.unknown {
            table.push([host, "unknown", "", "", "", "", "", cause, "", ""]);
        }
        self.clear.iter().for_each(|host| table.push([host, "clear", "", "", "", "", "", "", "", ""]));
        table
    }
}

impl Report for Register {
    fn add(&mut self, report: &HostReport, _: &mut dyn Write) -> io::Result<()> {
        let Some((host, judgement)) = report.host.as_ref().zip(report.judgement.as_ref()) else {
            return Ok(());
        };
        self.rows.extend(Row::all(host, judgement, self.now));
        match judgement.verdict {
            Verdict::Unknown => {
                let cause = judgement.problems.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ");
                self.unknown.push(Unknown { host: host.clone(), cause });
            }
            Verdict::Clear if matches!(self.format, Format::Json | Format::Csv) => {
                self.clear.push(host.clone())
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        #[derive(Serialize)]
        struct Document<'a> {
            version: u32,
            exemptions: &'a [Row],
            unknown: &'a [Unknown],
            clear: &'a [String],
            summary: serde_json::Value,
        }
        self.sort();
        if matches!(self.format, Format::Json | Format::Csv) {
            let of_no_host = summary.unseen.iter().filter(|unseen| unseen.host.is_none());
            self.unknown.extend(
                of_no_host.map(|unseen| Unknown { host: String::new(), cause: unseen.cause.clone() }),
            );
        }
        let as_markdown = match self.format {
            Format::Json => {
                let (exemptions, unknown, clear) = (&self.rows[..], &self.unknown[..], &self.clear[..]);
                return json::document(
                    out,
                    &Document {
                        version: json::VERSION,
                        exemptions,
                        unknown,
                        clear,
                        summary: json::coverage(summary),
                    },
                );
            }
            Format::Csv => return self.csv().write_csv(out),
            Format::Text => false,
            Format::Markdown => true,
        };
        for table in [self.table(), self.unknown_table()].iter().filter(|table| !table.is_empty()) {
            if as_markdown {
                table.write_markdown(out).and_then(|()| writeln!(out))
            } else {
                table.write_text(out)
            }?;
        }
        let known = if self.unknown.is_empty() { "" } else { " known" };
        let counted = format!(
            "{}{known} as of {}.",
            crate::text::count(self.rows.len(), "exemption"),
            time::date(self.now)
        );
        let listed: std::collections::HashSet<_> =
            self.unknown.iter().map(|unknown| Some(&unknown.host)).collect();
        let unseen = summary.unseen.iter().filter(|unseen| !listed.contains(&unseen.host.as_ref()));
        let unseen = unseen.map(|unseen| printable(&format!("not seen: {unseen}")).into_owned());
        for line in unseen
            .chain([Some(counted), text::verdicts(summary), text::data_age(summary)].into_iter().flatten())
        {
            writeln!(out, "{}", if as_markdown { markdown(&line) } else { line })?;
        }
        Ok(())
    }
}

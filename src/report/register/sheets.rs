//! The register for a spreadsheet.

use super::{HostOverride, Register, Unknown};
use crate::audit::summary::Summary;
use crate::freeze::judge::row::Row;
use crate::report::sheet::{Cell, Column, Sheet};

const EXEMPTIONS: &[Column<Row>] = &[
    ("host", |row| Cell::of(&row.host)),
    ("state", |row| Cell::of(row.state.name())),
    ("age_days", |row| Cell::number(row.age_days)),
    ("expires", |row| Cell::moment(row.expires.as_ref())),
    ("ticket", |row| Cell::text(row.ticket.as_ref())),
    ("ticket_state", |row| Cell::text(row.ticket_state)),
    ("owner", |row| Cell::text(row.owner.as_ref())),
    ("reason", |row| Cell::text(row.reason.as_ref())),
    ("since", |row| Cell::time(row.since)),
    ("key", |row| Cell::of(&row.key)),
    ("source", |row| Cell::of(<&str>::from(row.source))),
    ("approver", |row| Cell::text(row.approver.as_ref())),
    ("starts", |row| Cell::moment(row.starts.as_ref())),
    ("only", |row| Cell::list(row.only.as_ref())),
    ("during", |row| Cell::list(row.during.as_ref())),
    ("except", |row| Cell::list(row.except.as_ref())),
];

const UNKNOWN: &[Column<Unknown>] = &[
    ("host", |unknown| Cell::of(&unknown.host)),
    ("cause", |unknown| Cell::of(&unknown.cause)),
    ("last_seen", |unknown| Cell::time(unknown.last_seen)),
    ("last_exemptions", |unknown| Cell::of(unknown.last_exemptions_in_words())),
];

const OVERRIDES: &[Column<HostOverride>] = &[
    ("host", |lasting| Cell::of(&lasting.host)),
    ("ticket", |lasting| Cell::of(&lasting.terms.ticket)),
    ("reason", |lasting| Cell::of(&lasting.terms.reason)),
    ("user", |lasting| Cell::of(&lasting.terms.user)),
    ("since", |lasting| Cell::Time(lasting.terms.since)),
    ("expires", |lasting| Cell::Time(lasting.terms.expires)),
];

impl Register {
    pub(super) fn sheets(&self, summary: &Summary) -> [Sheet; 7] {
        let mut others = Sheet { name: "Other hosts", titles: vec!["host", "state"], rows: Vec::new() };
        self.add_other_hosts(&mut others);
        [
            Sheet::of("Exemptions", EXEMPTIONS, &self.rows),
            Sheet::of("Unknown", UNKNOWN, &self.all_unknown(summary)),
            Sheet::of("Calendar", &EXEMPTIONS[1..], self.calendar_rows()),
            Sheet::of("Overrides", OVERRIDES, &self.overrides),
            others,
            Sheet::of_lines("Summary", "summary", self.closing_lines(summary)),
            Sheet::of_basis(&summary.judged_by),
        ]
    }

    /// CSV is one table, so it accounts for the other hosts in rows of their own.
    pub(super) fn whole_sheet(&self, summary: &Summary) -> Sheet {
        let mut sheet = Sheet::of("Register", EXEMPTIONS, self.rows.iter().chain(self.calendar_rows()));
        sheet.titles.extend(["last_seen", "last_exemptions"]);
        for row in &mut sheet.rows {
            row.extend([Cell::Empty, Cell::Empty]);
        }
        for unknown in &self.all_unknown(summary) {
            sheet.push(vec![
                ("host", Cell::of(&unknown.host)),
                ("state", Cell::of("unknown")),
                ("reason", Cell::of(&unknown.cause)),
                ("last_seen", Cell::time(unknown.last_seen)),
                ("last_exemptions", Cell::of(unknown.last_exemptions_in_words())),
            ]);
        }
        self.add_other_hosts(&mut sheet);
        sheet
    }

    fn calendar_rows(&self) -> impl Iterator<Item = &Row> {
        self.calendar.values().map(|blackout| &blackout.row)
    }

    fn add_other_hosts(&self, sheet: &mut Sheet) {
        for (hosts, state) in [(&self.frozen_by_calendar, "calendar"), (&self.clear, "clear")] {
            for host in hosts {
                sheet.push(vec![("host", Cell::of(host)), ("state", Cell::of(state))]);
            }
        }
    }
}

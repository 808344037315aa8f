//! The changes between two looks at a fleet.

use std::io::{self, Write};

use serde::Serialize;

use super::json_writer::{self, VERSION};
use super::judged_by;
use super::page::Page;
use super::sheet::{Cell, Column, Sheet};
use super::table::Table;
use crate::history::diff::{Change, Diff};
use crate::parse::text::count;
use crate::sources::judged_by::JudgedBy;

#[derive(Clone, Copy, Default, Eq, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    #[value(alias = "table")]
    Text,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
}

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    #[serde(flatten)]
    diff: &'a Diff,
    judged_by: &'a JudgedBy,
}

const COLUMNS: &[Column<Change>] = &[
    ("host", |change| Cell::of(&change.host)),
    ("change", |change| Cell::of(change.change)),
    ("key", |change| Cell::of(&change.key)),
    ("detail", |change| Cell::of(&change.detail)),
    ("owner", |change| Cell::text(change.owner.as_ref())),
];

pub fn write(diff: &Diff, judged_by: &JudgedBy, format: Format, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Json => json_writer::document(out, &Document { version: VERSION, diff, judged_by }),
        Format::Csv => Sheet::of("Changes", COLUMNS, &diff.changes).write_csv(judged_by, out),
        Format::Text => page(diff, judged_by).write_text(out),
        Format::Markdown => page(diff, judged_by).write_markdown(out),
    }
}

fn page(diff: &Diff, judged_by: &JudgedBy) -> Page {
    let mut table = Table::new(["Host", "Change", "Owner", "Key or file", "Detail"]);
    for Change { host, change, key, detail, owner } in &diff.changes {
        table.push([host, &change.to_string(), &owner.clone().unwrap_or_default(), key, detail]);
    }
    let (of_no_host, hosts): (Vec<_>, Vec<_>) =
        diff.unknown.iter().partition(|unknown| unknown.host.is_empty());
    let mut lines: Vec<String> =
        of_no_host.iter().map(|unknown| format!("not seen: {}", unknown.cause)).collect();
    lines.push(format!("{}; {} unknown.", count(diff.changes.len(), "change"), count(hosts.len(), "host")));

    let mut page = Page::default();
    page.table(table);
    page.lines(lines);
    page.list(judged_by::lines(judged_by));
    page
}

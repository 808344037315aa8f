//! The changes between two looks at a fleet.

use std::io::{self, Write};

use serde::Serialize;

use super::json_writer::{self, VERSION};
use super::table::{Format, Table};
use crate::fleet::diff::Diff;
use crate::parse::text::count;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    #[serde(flatten)]
    diff: &'a Diff,
}

pub fn write(diff: &Diff, format: Format, out: &mut dyn Write) -> io::Result<()> {
    const TITLES: [&str; 4] = ["Host", "Change", "Key or file", "Detail"];
    match format {
        Format::Json => return json_writer::document(out, &Document { version: VERSION, diff }),
        Format::Csv => return table(["host", "change", "key", "detail"], diff).write_csv(out),
        _ if diff.changes.is_empty() => {}
        Format::Text => table(TITLES, diff).write_text(out)?,
        Format::Markdown => table(TITLES, diff).write_markdown(out)?,
    }
    writeln!(out, "{}; {} unknown.", count(diff.changes.len(), "change"), count(diff.unknown.len(), "host"))
}

fn table(titles: [&str; 4], diff: &Diff) -> Table {
    let mut table = Table::new(titles);
    for change in &diff.changes {
        table.push([&change.host, &change.change.to_string(), &change.key, &change.detail]);
    }
    table
}

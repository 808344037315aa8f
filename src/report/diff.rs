//! The changes between two observations of a fleet.

use std::io::{self, Write};

use serde_json::json;

use super::format::Format;
use super::tables::table::{Cell, Column, Table};
use super::{json_writer, tables};
use crate::history::diff::Diff;
use crate::history::diff::change::Change;
use crate::parse::text::count;
use crate::sources::judged_by::JudgedBy;

const COLUMNS: &[Column<Change>] = &[
    ("host", "Host", |change| Cell::of(&change.host)),
    ("change", "Change", |change| Cell::of(change.kind)),
    ("", "Owner", |change| Cell::text(change.owner.as_ref())),
    ("key", "Key or file", |change| Cell::of(&change.key)),
    ("detail", "Detail", |change| Cell::of(&change.detail)),
    ("owner", "", |change| Cell::text(change.owner.as_ref())),
];

pub fn write(diff: &Diff, judged_by: &JudgedBy, format: Format, out: &mut dyn Write) -> io::Result<()> {
    let table = Table::of("Changes", COLUMNS, &diff.changes);
    if format == Format::Json {
        return json_writer::versioned(
            out,
            &json!({"changes": table.to_json(), "unknown": diff.unknown, "judged_by": judged_by}),
        );
    }
    let (of_no_host, hosts): (Vec<_>, Vec<_>) =
        diff.unknown.iter().partition(|unknown| unknown.host.is_empty());
    let mut lines: Vec<String> = of_no_host.iter().map(|unknown| format!("not seen: {unknown}")).collect();
    lines.push(format!("{}; {} unknown.", count(diff.changes.len(), "change"), count(hosts.len(), "host")));
    tables::write(vec![table], lines, judged_by, format, out)
}

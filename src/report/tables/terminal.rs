//! A table with rules, as wide as the terminal.

use std::io::{self, Write};

use comfy_table::{ContentArrangement, presets};

use super::table::Table;

pub fn write(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let mut drawn = comfy_table::Table::new();
    drawn.load_style(presets::UTF8_FULL_CONDENSED).set_content_arrangement(ContentArrangement::Dynamic);
    if let Some((terminal_size::Width(columns), _)) = terminal_size::terminal_size_of(io::stdout()) {
        drawn.set_width(columns);
    }
    drawn.set_header(table.titles()).add_rows(table.shown());
    table.heading.iter().try_for_each(|heading| writeln!(out, "{heading}"))?;
    writeln!(out, "{drawn}")
}

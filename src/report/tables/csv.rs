//! A table as CSV that a spreadsheet will not run.

use std::io::{self, Write};

use super::table::{Cell, Table};
use crate::parse::text::printable;

/// CSV has no room for a footer, so its name and text are a last column, which only the first row fills.
pub fn write(table: &Table, footer: Option<(&str, &str)>, out: &mut dyn Write) -> io::Result<()> {
    let (footer_name, mut footer) = footer.unzip();
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(table.names().into_iter().chain(footer_name).map(inert))?;
    for row in table.data() {
        let cells = row.into_iter().map(Cell::to_text).chain(footer.map(String::from));
        writer.write_record(cells.map(|cell| inert(&cell)))?;
        footer = footer.and(Some(""));
    }
    writer.flush()
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. In some
/// locales a cell also starts after a `;`.
fn inert(cell: &str) -> String {
    let defused = |part: &str| {
        let is_formula = part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@'])
            && !part.parse::<f64>().is_ok_and(f64::is_finite);
        format!("{}{part}", if is_formula { "'" } else { "" })
    };
    printable(cell).split(';').map(defused).collect::<Vec<_>>().join(";")
}

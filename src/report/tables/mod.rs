//! Reports that are made of tables, with one file for each format. In none can users' text become anything else.

pub mod csv;
pub mod document;
pub mod markdown;
pub mod table;
pub mod terminal;
pub mod workbook;

use std::io::{self, Write};

use super::format::Format;
use super::judged_by;
use crate::parse::text::printable;
use crate::sources::judged_by::JudgedBy;
use table::{Cell, Table};

/// CSV has room for only the first table. Text and Markdown leave out the empty ones.
pub fn write(
    mut tables: Vec<Table>,
    summary: Vec<String>,
    judged_by: &JudgedBy,
    format: Format,
    out: &mut dyn Write,
) -> io::Result<()> {
    let shown = tables.iter().filter(|table| !table.is_empty() && !table.titles().is_empty());
    let footer = judged_by::lines(judged_by);
    match format {
        Format::Csv => csv::write(&tables[0], Some(("judged_by", &footer.join(" | "))), out),
        Format::Xlsx => {
            tables.push(sheet_of_lines("Summary", "summary", summary));
            tables.push(sheet_of_lines("Judged by", "judged_by", judged_by::all_lines(judged_by)));
            workbook::write(&tables, out)
        }
        Format::Markdown => {
            shown.into_iter().try_for_each(|table| markdown::table(table, out))?;
            markdown::paragraph(&summary, out)?;
            markdown::list(&footer, out)
        }
        _ => {
            shown.into_iter().try_for_each(|table| terminal::write(table, out))?;
            summary.iter().chain(&footer).try_for_each(|line| writeln!(out, "{}", printable(line)))
        }
    }
}

/// A sentence above the tables of text or Markdown.
pub fn lead(sentence: Option<String>, format: Format, out: &mut dyn Write) -> io::Result<()> {
    match sentence {
        Some(sentence) if format == Format::Markdown => markdown::paragraph(&[sentence], out),
        Some(sentence) => writeln!(out, "{}", printable(&sentence)),
        None => Ok(()),
    }
}

fn sheet_of_lines(name: &'static str, column: &'static str, lines: Vec<String>) -> Table {
    Table::of(name, &[(column, "", |line| Cell::of(line))], &lines)
}

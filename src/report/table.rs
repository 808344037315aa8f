//! Rows of users' text as a terminal table, CSV or Markdown, in none of which it can become anything else.

use std::io::{self, Write};

use comfy_table::{ContentArrangement, presets};

use crate::parse::text::printable;

pub struct Table {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(header: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = impl ToString>) {
        self.rows.push(row.into_iter().map(|cell| cell.to_string()).collect());
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn header(&self) -> &[String] {
        &self.header
    }

    pub fn rows(&self) -> &[Vec<String>] {
        &self.rows
    }

    fn lines(&self) -> impl Iterator<Item = &Vec<String>> {
        std::iter::once(&self.header).chain(&self.rows)
    }

    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::UTF8_FULL_CONDENSED).set_content_arrangement(ContentArrangement::Dynamic);
        if let Some((terminal_size::Width(columns), _)) = terminal_size::terminal_size_of(io::stdout()) {
            table.set_width(columns);
        }
        table.set_header(self.header.iter().map(|title| printable(title)));
        table.add_rows(self.rows.iter().map(|row| row.iter().map(|cell| printable(cell))));
        writeln!(out, "{table}")
    }

    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(out);
        for line in self.lines() {
            writer.write_record(line.iter().map(|cell| inert(cell)))?;
        }
        writer.flush()
    }

    /// With the blank line that ends a table.
    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        for (index, line) in self.lines().enumerate() {
            writeln!(out, "| {} |", line.iter().map(|cell| markdown(cell)).collect::<Vec<_>>().join(" | "))?;
            if index == 0 {
                writeln!(out, "|{}", "---|".repeat(line.len()))?;
            }
        }
        writeln!(out)
    }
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

pub fn markdown(text: &str) -> String {
    let mut escaped = String::new();
    let mut previous = ' ';
    for character in printable(text).chars() {
        match character {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '_' if previous.is_alphanumeric() => escaped.push(character),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
        previous = character;
    }
    escaped
}

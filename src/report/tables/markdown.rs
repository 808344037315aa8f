//! Tables, paragraphs and lists as Markdown.

use std::io::{self, Write};

use super::table::Table;
use crate::parse::text::printable;

pub fn table(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let line = |cells: Vec<String>| cells.iter().map(|cell| escaped(cell)).collect::<Vec<_>>().join(" | ");
    table.heading.iter().try_for_each(|heading| writeln!(out, "## {heading}\n"))?;
    writeln!(out, "| {} |\n|{}", line(table.titles()), "---|".repeat(table.titles().len()))?;
    table.shown().try_for_each(|row| writeln!(out, "| {} |", line(row)))?;
    writeln!(out)
}

pub fn paragraph(lines: &[String], out: &mut dyn Write) -> io::Result<()> {
    lines.iter().try_for_each(|line| writeln!(out, "{}", escaped(line)))?;
    writeln!(out)
}

pub fn list(items: &[String], out: &mut dyn Write) -> io::Result<()> {
    items.iter().try_for_each(|item| writeln!(out, "- {}", escaped(item)))
}

pub fn escaped(text: &str) -> String {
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

//! A report of tables and sentences, for a terminal or as Markdown.

use std::io::{self, Write};

use super::table::{Table, markdown};
use crate::parse::text::printable;

#[derive(Default)]
pub struct Page(Vec<Part>);

enum Part {
    Heading(String),
    Table(Table),
    Lines(Vec<String>),
    List(Vec<String>),
}

impl Page {
    pub fn heading(&mut self, title: impl Into<String>) {
        self.0.push(Part::Heading(title.into()));
    }

    /// An empty table is left out.
    pub fn table(&mut self, table: Table) {
        self.0.extend((!table.is_empty()).then_some(Part::Table(table)));
    }

    pub fn section(&mut self, title: &str, table: Table) {
        if !table.is_empty() {
            self.heading(title);
            self.table(table);
        }
    }

    /// One paragraph.
    pub fn lines(&mut self, lines: Vec<String>) {
        self.0.push(Part::Lines(lines));
    }

    pub fn list(&mut self, items: Vec<String>) {
        self.0.push(Part::List(items));
    }

    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for part in &self.0 {
            match part {
                Part::Heading(title) => writeln!(out, "{}", printable(title))?,
                Part::Table(table) => table.write_text(out)?,
                Part::Lines(lines) | Part::List(lines) => {
                    lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))?
                }
            }
        }
        Ok(())
    }

    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        for (index, part) in self.0.iter().enumerate() {
            match part {
                Part::Heading(title) => writeln!(out, "## {}\n", markdown(title))?,
                Part::Table(table) => table.write_markdown(out)?,
                Part::Lines(lines) => {
                    lines.iter().try_for_each(|line| writeln!(out, "{}", markdown(line)))?
                }
                Part::List(items) => {
                    items.iter().try_for_each(|item| writeln!(out, "- {}", markdown(item)))?
                }
            }
            if matches!(part, Part::Lines(_) | Part::List(_)) && index + 1 < self.0.len() {
                writeln!(out)?;
            }
        }
        Ok(())
    }
}

//! Rows whose cells keep their type, for CSV and for workbooks.

use std::io::{self, Write};

use jiff::Timestamp;
use jiff::civil::Date;

use super::judged_by;
use super::table::Table;
use crate::sources::judged_by::JudgedBy;

pub enum Cell {
    Empty,
    Text(String),
    Number(i64),
    Day(Date),
    Time(Timestamp),
}

pub struct Sheet {
    pub name: &'static str,
    pub titles: Vec<&'static str>,
    pub rows: Vec<Vec<Cell>>,
}

/// A column's title, and how to fill it from a record.
pub type Column<T> = (&'static str, fn(&T) -> Cell);

impl Cell {
    pub fn text(text: Option<impl ToString>) -> Self {
        text.map_or(Self::Empty, |text| Self::Text(text.to_string()))
    }

    pub fn of(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    pub fn list(items: Option<&Vec<impl ToString>>) -> Self {
        Self::text(items.map(|items| items.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")))
    }

    pub fn number(number: Option<impl TryInto<i64>>) -> Self {
        number.and_then(|number| number.try_into().ok()).map_or(Self::Empty, Self::Number)
    }

    pub fn time(time: Option<Timestamp>) -> Self {
        time.map_or(Self::Empty, Self::Time)
    }

    /// A day or an instant as factsd writes them. Anything else is a user's own text.
    pub fn moment(text: Option<&String>) -> Self {
        let Some(text) = text else { return Self::Empty };
        let as_day = || text.parse().ok().filter(|day: &Date| day.to_string() == *text).map(Self::Day);
        let as_time = text.parse().ok().filter(|time: &Timestamp| time.to_string() == *text).map(Self::Time);
        as_time.or_else(as_day).unwrap_or_else(|| Self::of(text))
    }

    pub fn to_text(&self) -> String {
        match self {
            Self::Empty => String::new(),
            Self::Text(text) => text.clone(),
            Self::Number(number) => number.to_string(),
            Self::Day(day) => day.to_string(),
            Self::Time(time) => time.to_string(),
        }
    }
}

impl Sheet {
    pub fn of<'a, T: 'a>(
        name: &'static str,
        columns: &[Column<T>],
        records: impl IntoIterator<Item = &'a T>,
    ) -> Self {
        let row = |record| columns.iter().map(|(_, cell)| cell(record)).collect();
        Self {
            name,
            titles: columns.iter().map(|(title, _)| *title).collect(),
            rows: records.into_iter().map(row).collect(),
        }
    }

    pub fn of_lines(name: &'static str, title: &'static str, lines: Vec<String>) -> Self {
        Self {
            name,
            titles: vec![title],
            rows: lines.into_iter().map(|line| vec![Cell::Text(line)]).collect(),
        }
    }

    pub fn of_basis(judged_by: &JudgedBy) -> Self {
        Self::of_lines("Judged by", "judged_by", judged_by::all_lines(judged_by))
    }

    /// Adds a row that has only these columns filled.
    pub fn push(&mut self, mut cells: Vec<(&str, Cell)>) {
        let mut take = |title: &&str| match cells.iter().position(|(name, _)| name == title) {
            Some(place) => cells.swap_remove(place).1,
            None => Cell::Empty,
        };
        self.rows.push(self.titles.iter().map(&mut take).collect());
    }

    /// CSV has no room for a footer, so what it was judged by is in the first row of a last column.
    pub fn write_csv(&self, judged_by: &JudgedBy, out: &mut dyn Write) -> io::Result<()> {
        let mut table = Table::new(self.titles.iter().copied().chain(["judged_by"]));
        let mut judged_by = judged_by::lines(judged_by).join(" | ");
        for row in &self.rows {
            table.push(row.iter().map(Cell::to_text).chain([std::mem::take(&mut judged_by)]));
        }
        table.write_csv(out)
    }
}

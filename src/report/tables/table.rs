//! Rows whose cells keep their type. A report fills a table once, and each format takes the columns that it shows.

use jiff::Timestamp;
use jiff::civil::Date;
use serde_json::{Value, json};

use crate::parse::text::printable;

/// People are shown no more of a cell, so that one long reason does not pad every row.
const MOST_SHOWN: usize = 300;

#[derive(Clone)]
pub enum Cell {
    Empty,
    Text(String),
    List(Vec<String>),
    Number(i64),
    Day(Date),
    Time(Timestamp),
}

/// A column's name in data, its title for people, and how to fill it. An empty name or title leaves it out there.
pub type Column<T> = (&'static str, &'static str, fn(&T) -> Cell);

#[derive(Default)]
pub struct Table {
    /// Of its sheet in a workbook.
    pub name: &'static str,
    /// Above it in text, if its first title does not say enough.
    pub heading: Option<&'static str>,
    columns: Vec<(String, String)>,
    rows: Vec<Vec<Cell>>,
}

impl Table {
    pub fn of<'a, T: 'a>(
        name: &'static str,
        columns: &[Column<T>],
        records: impl IntoIterator<Item = &'a T>,
    ) -> Self {
        let rows = records
            .into_iter()
            .map(|record| columns.iter().map(|(.., cell)| cell(record)).collect())
            .collect();
        Self {
            name,
            heading: None,
            columns: columns.iter().map(|&(name, title, _)| (name.into(), title.into())).collect(),
            rows,
        }
    }

    /// For a table whose columns are not known beforehand. Each has one name for data and for people.
    pub fn of_rows(
        names: impl IntoIterator<Item = impl ToString>,
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> Self {
        let columns = names.into_iter().map(|name| (name.to_string(), name.to_string())).collect();
        Self { columns, rows: rows.into_iter().collect(), ..Self::default() }
    }

    pub fn under(self, heading: &'static str) -> Self {
        Self { heading: Some(heading), ..self }
    }

    /// People are not shown a column with one of these titles if it has nothing in it.
    pub fn without_empty(mut self, titles: &[&str]) -> Self {
        for (index, (_, title)) in self.columns.iter_mut().enumerate() {
            if titles.contains(&title.as_str()) && self.rows.iter().all(|row| row[index].to_text().is_empty())
            {
                title.clear();
            }
        }
        self
    }

    /// Adds the other's rows. Their cells go under the columns of the same name, and new names add columns.
    pub fn append(&mut self, other: Self) {
        let new: Vec<_> = other
            .columns
            .iter()
            .filter(|(name, _)| self.columns.iter().all(|(own, _)| own != name))
            .cloned()
            .collect();
        self.columns.extend(new);
        self.rows.iter_mut().for_each(|row| row.resize(self.columns.len(), Cell::Empty));
        let places: Vec<_> = self
            .columns
            .iter()
            .map(|(own, _)| other.columns.iter().position(|(name, _)| name == own))
            .collect();
        let widen = |row: Vec<Cell>| {
            places.iter().map(|place| place.map_or(Cell::Empty, |place| row[place].clone())).collect()
        };
        self.rows.extend(other.rows.into_iter().map(widen));
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn names(&self) -> Vec<&str> {
        self.columns.iter().map(|(name, _)| name.as_str()).filter(|name| !name.is_empty()).collect()
    }

    /// The cells under `names`.
    pub fn data(&self) -> impl Iterator<Item = Vec<&Cell>> {
        let is_data = |(_, (name, _)): &(&Cell, &(String, String))| !name.is_empty();
        self.rows
            .iter()
            .map(move |row| row.iter().zip(&self.columns).filter(is_data).map(|(cell, _)| cell).collect())
    }

    pub fn titles(&self) -> Vec<String> {
        self.columns
            .iter()
            .filter(|(_, title)| !title.is_empty())
            .map(|(_, title)| printable(title).into())
            .collect()
    }

    /// The cells under `titles`, safe to print.
    pub fn shown(&self) -> impl Iterator<Item = Vec<String>> {
        let is_shown = |(_, (_, title)): &(&Cell, &(String, String))| !title.is_empty();
        self.rows.iter().map(move |row| {
            row.iter().zip(&self.columns).filter(is_shown).map(|(cell, _)| cell.shown()).collect()
        })
    }

    pub fn to_json(&self) -> Value {
        let names = self.names();
        self.data()
            .map(|row| names.iter().copied().zip(row.into_iter().map(Cell::to_json)).collect::<Value>())
            .collect()
    }
}

impl Cell {
    pub fn of(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    pub fn text(text: Option<impl ToString>) -> Self {
        text.map_or(Self::Empty, Self::of)
    }

    pub fn of_all(items: impl IntoIterator<Item = impl ToString>) -> Self {
        Self::List(items.into_iter().map(|item| item.to_string()).collect())
    }

    pub fn list(items: Option<&Vec<impl std::fmt::Display>>) -> Self {
        items.map_or(Self::Empty, Self::of_all)
    }

    pub fn count(number: usize) -> Self {
        Self::Number(number as i64)
    }

    pub fn count_of(number: Option<usize>) -> Self {
        number.map_or(Self::Empty, Self::count)
    }

    pub fn number(number: Option<i64>) -> Self {
        number.map_or(Self::Empty, Self::Number)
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

    /// In full.
    pub fn to_text(&self) -> String {
        match self {
            Self::Empty => String::new(),
            Self::Text(text) => text.clone(),
            Self::List(items) => items.join("; "),
            Self::Number(number) => number.to_string(),
            Self::Day(day) => day.to_string(),
            Self::Time(time) => time.to_string(),
        }
    }

    fn to_json(&self) -> Value {
        match self {
            Self::Empty => Value::Null,
            Self::Number(number) => json!(number),
            Self::List(items) => json!(items),
            _ => self.to_text().into(),
        }
    }

    fn shown(&self) -> String {
        let mut text = self.to_text();
        match (self, text.char_indices().nth(MOST_SHOWN)) {
            (Self::Time(time), _) => text = time.strftime("%Y-%m-%d %H:%M").to_string(),
            (_, Some((end, _))) => text.replace_range(end.., "..."),
            _ => {}
        }
        printable(&text).into()
    }
}

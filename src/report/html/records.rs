//! The data of every table, for the script to filter the rows by and to answer a search from.

use indexmap::IndexSet;
use serde::Serialize;

use crate::parse::text::printable;
use crate::report::tables::document::{Section, SectionKind};
use crate::report::tables::table::Cell;

#[derive(Default, Serialize)]
struct Records<'a> {
    /// A fleet repeats the same few texts on thousands of hosts, so a cell is a place in this list.
    texts: IndexSet<String>,
    sections: Vec<SectionData<'a>>,
}

#[derive(Serialize)]
struct SectionData<'a> {
    id: &'a str,
    title: &'a str,
    #[serde(flatten)]
    kind: SectionKind,
    names: Vec<&'a str>,
    /// Row after row.
    cells: Vec<Value>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Value {
    Text(usize),
    List(Vec<usize>),
}

pub fn to_json(sections: &[Section]) -> String {
    let mut records = Records::default();
    for Section { id, title, table, kind, .. } in sections {
        let cells = table.data().flatten().map(|cell| records.value(cell)).collect();
        records.sections.push(SectionData { id, title, kind: *kind, names: table.names(), cells });
    }
    serde_json::to_string(&records).expect("lists of text and numbers are valid JSON")
}

impl Records<'_> {
    fn value(&mut self, cell: &Cell) -> Value {
        let mut place = |text: &str| self.texts.insert_full(printable(text).into()).0;
        match cell {
            Cell::List(items) => Value::List(items.iter().map(|item| place(item)).collect()),
            _ => Value::Text(place(&cell.to_text())),
        }
    }
}

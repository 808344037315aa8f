//! The hosts that match a query.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::format::Format;
use super::json_writer;
use super::tables::table::{Cell, Table};
use super::tables::{csv, terminal};
use crate::parse::text::printable;
use crate::query::search::{Match, Results, Shown};

/// What `--limit` takes for no host.
pub const NOBODY: &str = "!all";

/// `keys` are those whose values are shown.
pub fn write(results: &Results, keys: &[String], format: Format, out: &mut dyn Write) -> io::Result<()> {
    let matches = &results.matches;
    let names = matches.iter().map(|found| found.host.as_str());
    match format {
        Format::Limit if names.clone().all(is_a_pattern) => writeln!(out, "{NOBODY}"),
        Format::Limit => write_names(names.filter(|name| !is_a_pattern(name)), out),
        Format::Csv => csv::write(&table(matches, keys), None, out),
        Format::Json => {
            let hosts: Value = matches.iter().map(|found| record(found, keys)).collect();
            json_writer::versioned(out, &json!({"hosts": hosts, "unknown": results.unknown}))
        }
        _ if keys.is_empty() || matches.is_empty() => write_names(names, out),
        _ => terminal::write(&table(matches, keys), out),
    }
}

/// Whether, as a line of a `--limit` file, the name would stand for other hosts.
pub fn is_a_pattern(name: &str) -> bool {
    name.contains(['*', '?', '[', '!', '&', '~', ',', '@', '(', ' ']) || name == "all"
}

fn write_names<'a>(mut names: impl Iterator<Item = &'a str>, out: &mut dyn Write) -> io::Result<()> {
    names.try_for_each(|name| writeln!(out, "{}", printable(name)))
}

fn table(matches: &[Match], keys: &[String]) -> Table {
    let cell = |shown: &Shown| match shown {
        Shown::Value(value) => Cell::of(value),
        Shown::Nothing => Cell::Empty,
        Shown::Unknown => Cell::of("(unknown)"),
    };
    let row =
        |found: &Match| [Cell::of(&found.host)].into_iter().chain(found.shown.iter().map(cell)).collect();
    Table::of_rows(["host"].into_iter().chain(keys.iter().map(String::as_str)), matches.iter().map(row))
}

fn record(found: &Match, keys: &[String]) -> Value {
    let value = |shown: &Shown| match shown {
        Shown::Value(value) => value.to_serde(),
        Shown::Nothing | Shown::Unknown => Value::Null,
    };
    json!({"host": found.host, "values": keys.iter().cloned().zip(found.shown.iter().map(value)).collect::<Value>()})
}

//! The hosts that match a query.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Map, Value};

use super::json_writer::{self, VERSION};
use super::table::Table;
use crate::parse::text::printable;
use crate::query::search::{Match, Results, Shown};

/// What `--limit` takes for no host.
pub const NOBODY: &str = "!all";

#[derive(Clone, Copy, Default, Eq, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// One name a line, or a table with --show
    #[default]
    #[value(alias = "table")]
    Text,
    /// For `--limit @FILE`: prints `!all` if nothing matches, since an empty file would mean every host
    Limit,
    Csv,
    Json,
}

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    hosts: Vec<HostRecord<'a>>,
    unknown: &'a [String],
}

#[derive(Serialize)]
struct HostRecord<'a> {
    host: &'a str,
    values: Map<String, Value>,
}

/// `keys` are those whose values are shown.
pub fn write(results: &Results, keys: &[String], format: Format, out: &mut dyn Write) -> io::Result<()> {
    let matches = &results.matches;
    let names = matches.iter().map(|found| found.host.as_str());
    match format {
        Format::Limit if names.clone().all(is_a_pattern) => writeln!(out, "{NOBODY}"),
        Format::Limit => write_names(names.filter(|name| !is_a_pattern(name)), out),
        Format::Text if keys.is_empty() || matches.is_empty() => write_names(names, out),
        Format::Text => table(matches, keys).write_text(out),
        Format::Csv => table(matches, keys).write_csv(out),
        Format::Json => {
            let hosts = matches.iter().map(|found| record(found, keys)).collect();
            json_writer::document(out, &Document { version: VERSION, hosts, unknown: &results.unknown })
        }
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
        Shown::Value(value) => value.to_string(),
        Shown::Nothing => String::new(),
        Shown::Unknown => "(unknown)".into(),
    };
    let mut table = Table::new(["host"].into_iter().chain(keys.iter().map(String::as_str)));
    for Match { host, shown } in matches {
        table.push([host.clone()].into_iter().chain(shown.iter().map(cell)));
    }
    table
}

fn record<'a>(found: &'a Match, keys: &[String]) -> HostRecord<'a> {
    let value = |shown: &Shown| match shown {
        Shown::Value(value) => value.to_serde(),
        Shown::Nothing | Shown::Unknown => Value::Null,
    };
    HostRecord {
        host: &found.host,
        values: keys.iter().cloned().zip(found.shown.iter().map(value)).collect(),
    }
}

//! Tickets' ids, spelt so that their systems find them and a shell or a URL can hold them.

use std::collections::BTreeMap;
use std::io::{self, Write};

use crate::freeze::judge::ticket;
use crate::parse::text::brief;

const SERVICENOW_TABLES: [&str; 8] = ["CHG", "CTASK", "INC", "PRB", "REQ", "RITM", "SCTASK", "TASK"];

/// One a line, each once.
pub fn write<'a>(written: impl Iterator<Item = &'a str>, out: &mut dyn Write) -> io::Result<()> {
    let by_ticket: BTreeMap<String, String> =
        written.flat_map(ids_in).map(|id| (ticket::normalise(&id), id)).collect();
    let mut ids: Vec<String> = by_ticket.into_values().collect();
    ids.sort();
    ids.iter().try_for_each(|id| writeln!(out, "{id}"))
}

/// One for each ticket in which no id can be found.
pub fn warnings<'a>(written: impl Iterator<Item = &'a str>) -> Vec<String> {
    let without_id = written.filter(|written| ids_in(written).is_empty());
    without_id.map(|ticket| format!("`{}` holds no id, and is left out", brief(ticket))).collect()
}

pub fn ids_in(written: &str) -> Vec<String> {
    let bare = written.trim_start_matches('#');
    if !bare.is_empty() && bare.bytes().all(|byte| byte.is_ascii_digit()) {
        return vec![bare.into()];
    }
    if let Some(id) = as_servicenow_writes(bare) {
        return vec![id];
    }
    // A link's other parts, such as a server's name, are in lower case.
    let is_id = |word: &&str| word.is_ascii() && (!written.contains("://") || *word == word.to_uppercase());
    let ids = ticket::ids_in(written).filter(is_id);
    ids.map(|id| as_servicenow_writes(id).unwrap_or_else(|| id.to_uppercase())).collect()
}

/// `CHG0004417` for `chg4417` or `CHG-004417`. None for what may be right as it is: `CHG4417` at a site
/// with fewer digits, or Jira's `CHG-4417`.
fn as_servicenow_writes(id: &str) -> Option<String> {
    let normal = ticket::normalise(id);
    let (table, number) = normal.rsplit_once('-')?;
    let after_table = id.strip_prefix(table).unwrap_or(" ");
    let is_jira = id.to_uppercase() == normal;
    let is_respelt = !is_jira && !after_table.bytes().all(|byte| byte.is_ascii_digit());
    (SERVICENOW_TABLES.contains(&table) && !number.is_empty() && is_respelt)
        .then(|| format!("{table}{number:0>7}"))
}

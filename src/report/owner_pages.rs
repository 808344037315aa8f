//! One page of Markdown for each owner, ready to mail.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};

use super::judged_by;
use super::register::{UNKNOWN, exemption_table};
use super::tables::markdown;
use super::tables::table::Table;
use crate::audit::register::{Register, UnknownHost};
use crate::audit::summary::Summary;
use crate::freeze::judge::row::Row;
use crate::parse::text::count;
use crate::parse::time;

/// The last line of each page, by which a later run knows the pages that it may replace.
pub const SIGNATURE: &str = "<!-- Written by `factsd exemptions --by owner`. -->\n";
const OVERDUE: &str = "These have expired, are older than the policy allows, or have no open and approved ticket. \
    They still block changes to their hosts. Please lift each one, or have it approved anew.";

#[derive(Default)]
pub struct OwnerPage<'a> {
    pub file_name: String,
    /// As it is first spelt. None for the exemptions that have none.
    owner: Option<&'a str>,
    rows: Vec<&'a Row>,
    /// The hosts that had an exemption of this owner when they were last seen, with just those.
    unknown: Vec<UnknownHost>,
}

/// Owners whose names differ only in case are one.
pub fn of(register: &Register) -> Vec<OwnerPage<'_>> {
    let key = |row: &Row| row.owner.as_deref().map(str::to_lowercase);
    let mut pages = BTreeMap::<Option<String>, OwnerPage>::new();
    for row in register.all_rows() {
        pages
            .entry(key(row))
            .or_insert_with(|| OwnerPage { owner: row.owner.as_deref(), ..OwnerPage::default() });
    }
    for row in &register.exemptions {
        pages.entry(key(row)).or_default().rows.push(row);
    }
    for unknown in &register.unknown {
        for owner in unknown.last_exemptions.iter().map(key).collect::<HashSet<_>>() {
            let mut theirs = unknown.clone();
            theirs.last_exemptions.retain(|row| key(row) == owner);
            pages.entry(owner).or_default().unknown.push(theirs);
        }
    }

    let mut taken = HashSet::new();
    for page in pages.values_mut() {
        let stem = page.owner.map_or_else(|| "no-owner".into(), file_stem);
        let mut names = (1..)
            .map(|number| if number == 1 { format!("{stem}.md") } else { format!("{stem}-{number}.md") });
        page.file_name = names.find(|name| taken.insert(name.clone())).unwrap_or_default();
    }
    pages.into_values().collect()
}

/// An owner is a host's own text, so nothing in it may lead out of the directory or look like a flag.
fn file_stem(owner: &str) -> String {
    let keep = |character: char| {
        if character.is_alphanumeric() || "@._".contains(character) { character } else { '-' }
    };
    let stem: String = owner.to_lowercase().chars().take(50).map(keep).collect();
    let stem = stem.trim_matches(['-', '.']);
    if stem.is_empty() { "owner".into() } else { stem.into() }
}

impl OwnerPage<'_> {
    pub fn write(&self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        match self.owner {
            Some(owner) => writeln!(out, "# Patch exemptions of {}\n", markdown::escaped(owner))?,
            None => writeln!(out, "# Patch exemptions with no owner\n")?,
        }
        let (overdue, current): (Vec<&Row>, Vec<&Row>) =
            self.rows.iter().partition(|row| row.state.is_overdue());
        let counts = format!(
            "As of {}: {} overdue, {} in order, and {} that could not be checked.",
            time::date(summary.as_of),
            count(overdue.len(), "exemption"),
            current.len(),
            count(self.unknown.len(), "host")
        );
        markdown::paragraph(&[counts], out)?;
        if !overdue.is_empty() {
            writeln!(out, "## Overdue\n\n{OVERDUE}\n")?;
        }
        let tables = [
            exemption_table(overdue),
            exemption_table(current).under("In order"),
            Table::of("", UNKNOWN, &self.unknown).under("Could not be checked"),
        ];
        tables.iter().filter(|table| !table.is_empty()).try_for_each(|table| markdown::table(table, out))?;
        writeln!(out, "## Judged by\n")?;
        markdown::list(&judged_by::lines(&summary.judged_by), out)?;
        write!(out, "\n{SIGNATURE}")
    }
}

//! One page of Markdown for each owner, ready to mail.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};

use super::{Register, Unknown, exemption_table, unknown_table};
use crate::audit::summary::Summary;
use crate::freeze::judge::row::Row;
use crate::parse::text::count;
use crate::parse::time;
use crate::report::judged_by;
use crate::report::page::Page;
use crate::report::table::markdown;

/// The last line of each page, by which a later run knows the pages that it may replace.
pub const SIGNATURE: &str = "<!-- Written by `factsd exemptions --by owner`. -->\n";

#[derive(Default)]
pub struct OwnerPage<'a> {
    pub file_name: String,
    /// As it is first spelt. None for the exemptions that have none.
    owner: Option<&'a str>,
    rows: Vec<&'a Row>,
    /// The hosts that had an exemption of this owner when they were last seen, with just those.
    unknown: Vec<Unknown>,
}

impl Register {
    /// Owners whose names differ only in case are one.
    pub fn owner_pages(&self) -> Vec<OwnerPage<'_>> {
        let key = |row: &Row| row.owner.as_deref().map(str::to_lowercase);
        let mut pages = BTreeMap::<Option<String>, OwnerPage>::new();
        for row in self.all_rows() {
            pages
                .entry(key(row))
                .or_insert_with(|| OwnerPage { owner: row.owner.as_deref(), ..OwnerPage::default() });
        }
        for row in &self.rows {
            pages.entry(key(row)).or_default().rows.push(row);
        }
        for unknown in &self.unknown {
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
            Some(owner) => writeln!(out, "# Patch exemptions of {}\n", markdown(owner))?,
            None => writeln!(out, "# Patch exemptions with no owner\n")?,
        }
        let (overdue, current): (Vec<&Row>, Vec<&Row>) =
            self.rows.iter().partition(|row| row.state.is_overdue());
        let mut page = Page::default();
        page.lines(vec![format!(
            "As of {}: {} overdue, {} in order, and {} that could not be checked.",
            time::date(summary.as_of),
            count(overdue.len(), "exemption"),
            current.len(),
            count(self.unknown.len(), "host")
        )]);
        if !overdue.is_empty() {
            page.heading("Overdue");
            page.lines(vec![
                "These have expired, are older than the policy allows, or have no open and approved ticket. \
                 They still block changes to their hosts. Please lift each one, or have it approved anew."
                    .into(),
            ]);
            page.table(exemption_table(overdue));
        }
        page.section("In order", exemption_table(current));
        page.section("Could not be checked", unknown_table(&self.unknown));
        page.heading("Judged by");
        page.list(judged_by::lines(&summary.judged_by));
        page.write_markdown(out)?;
        write!(out, "\n{SIGNATURE}")
    }
}

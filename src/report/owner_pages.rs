//! One page of Markdown for each owner, ready to mail.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, Write};

use super::register::{OVERRIDES, UNKNOWN, exemption_table};
use super::tables::markdown;
use super::tables::table::{Cell, Column, Table};
use super::{judged_by, text};
use crate::audit::register::{HostOverride, Register, UnknownHost};
use crate::audit::summary::Summary;
use crate::freeze::judge::row::Row;
use crate::parse::text::count;
use crate::parse::{hash, time};

/// The last line of each page, by which a later run knows the pages that it may replace.
pub const SIGNATURE: &str = "<!-- Written by `factsd exemptions --by owner`. -->\n";
const NO_OWNER: &str = "no-owner";
const MOST_OF_ANYONE: usize = 50;
const OVERDUE: &str = "These have expired, are older than the policy allows, or have no open and approved ticket. \
    They still block changes to their hosts. Please lift each one, or have it approved anew.";
const FAULTY: &str =
    "These are not overdue, but an audit finds fault with them. Please mend or lift each one.";
const OVERRIDDEN: &str = "For now, changes pass your freeze on these hosts.";
const UNSEEN: &str = "These had one of your exemptions when they were last seen, and may still have it.";
const OF_ANYONE: &str = "Nothing shows whose these are, and any of them may have one of your exemptions.";

const FAULTS: &[Column<Row>] = &[
    ("", "Host", |row| Cell::of(&row.host)),
    ("", "Ticket", |row| Cell::text(row.ticket.as_ref())),
    ("", "Expires", |row| Cell::moment(row.expires.as_ref())),
    ("", "Approver", |row| Cell::text(row.approver.as_ref())),
    ("", "Reason", |row| Cell::text(row.reason.as_ref())),
    ("", "The freeze", |row| Cell::of_all(&row.faults)),
];

#[derive(Default)]
pub struct OwnerPage<'a> {
    /// As it is first spelt. None for the exemptions that have none.
    owner: Option<&'a str>,
    rows: Vec<&'a Row>,
    /// The hosts that had an exemption of this owner when they were last seen, with just those.
    unknown: Vec<UnknownHost>,
    /// Of the hosts that have one of those exemptions.
    overrides: Vec<&'a HostOverride>,
    /// What was not seen, and had no exemption that is known.
    of_anyone: Vec<&'a UnknownHost>,
}

/// Owners whose names differ only in case are one.
pub fn of(register: &Register) -> Vec<OwnerPage<'_>> {
    let key = |row: &Row| row.owner.as_deref().map(str::to_lowercase);
    let of_anyone =
        Vec::from_iter(register.unknown.iter().filter(|unknown| unknown.last_exemptions.is_empty()));
    let mut pages = BTreeMap::<Option<String>, OwnerPage>::new();
    for row in register.all_rows() {
        let new = || OwnerPage {
            owner: row.owner.as_deref(),
            of_anyone: of_anyone.clone(),
            ..OwnerPage::default()
        };
        pages.entry(key(row)).or_insert_with(new);
    }
    let overrides: HashMap<_, _> =
        register.overrides.iter().map(|lasting| (&lasting.host, lasting)).collect();
    for row in &register.exemptions {
        let page = pages.entry(key(row)).or_default();
        page.rows.push(row);
        page.overrides.extend(
            overrides.get(&row.host).filter(|_| page.overrides.iter().all(|known| known.host != row.host)),
        );
    }
    for unknown in &register.unknown {
        for owner in unknown.last_exemptions.iter().map(key).collect::<HashSet<_>>() {
            let mut theirs = unknown.clone();
            theirs.last_exemptions.retain(|row| key(row) == owner);
            pages.entry(owner).or_default().unknown.push(theirs);
        }
    }
    pages.into_values().collect()
}

/// Whether a page that an earlier run wrote has a row for one of these hosts.
pub fn names_any<'a>(page: &str, mut hosts: impl Iterator<Item = &'a String>) -> bool {
    let own_part = page.split(OF_ANYONE).next().unwrap_or_default();
    let named: HashSet<&str> =
        own_part.lines().filter_map(|line| Some(line.strip_prefix("| ")?.split_once(" | ")?.0)).collect();
    hosts.any(|host| named.contains(&*markdown::escaped(host)))
}

impl OwnerPage<'_> {
    /// It depends on the owner alone, so that no run gives it to another. An owner is a host's own text, so nothing
    /// in it may lead out of the directory or look like a flag.
    pub fn file_name(&self) -> String {
        let Some(owner) = self.owner.map(str::to_lowercase) else { return format!("{NO_OWNER}.md") };
        let keep = |character: char| {
            if character.is_alphanumeric() || "@._".contains(character) { character } else { '-' }
        };
        let stem: String = owner.chars().take(50).map(keep).collect();
        match stem.trim_matches(['-', '.']) {
            stem if stem == owner && stem != NO_OWNER => format!("{stem}.md"),
            stem => format!(
                "{}-{}.md",
                if stem.is_empty() { "owner" } else { stem },
                &hash::sha256(owner.as_bytes())[..8]
            ),
        }
    }

    pub fn write(&self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        match self.owner {
            Some(owner) => writeln!(out, "# Patch exemptions of {}\n", markdown::escaped(owner))?,
            None => writeln!(out, "# Patch exemptions with no owner\n")?,
        }
        let unknown: HashSet<&String> = self.unknown.iter().map(|listed| &listed.unknown.host).collect();
        let (overdue, others): (Vec<&Row>, Vec<&Row>) =
            self.rows.iter().partition(|row| row.state.is_overdue());
        let (faulty, mut in_order): (Vec<&Row>, Vec<&Row>) =
            others.iter().partition(|row| !row.faults.is_empty());
        in_order.retain(|row| !unknown.contains(&row.host));
        let counts = format!(
            "As of {}: {} overdue, {} to mend, {} in order, and {} that could not be checked.",
            time::date(summary.as_of),
            count(overdue.len(), "exemption"),
            faulty.len(),
            in_order.len(),
            count(self.unknown.len(), "host")
        );
        let mut opening = [vec![counts], judged_by::scope_lines(&summary.judged_by)].concat();
        opening.extend(
            summary
                .ticket_details
                .is_none()
                .then(|| "Not checked: whether the tickets are open and approved.".into()),
        );
        opening.extend(text::undated(summary));
        markdown::paragraph(&opening, out)?;

        let of_anyone = Table::of("", &UNKNOWN[..3], self.of_anyone.iter().copied().take(MOST_OF_ANYONE));
        let parts = [
            ("Overdue", OVERDUE, exemption_table(overdue)),
            ("To mend", FAULTY, Table::of("", FAULTS, faulty).without_empty(&["Approver"])),
            ("In order", "", exemption_table(in_order)),
            (
                "Overridden",
                OVERRIDDEN,
                Table::of("", OVERRIDES, self.overrides.iter().copied()).without_empty(&["Ticket state"]),
            ),
            ("Could not be checked", UNSEEN, Table::of("", UNKNOWN, &self.unknown)),
            ("Others that could not be checked", OF_ANYONE, of_anyone),
        ];
        for (heading, words, table) in parts.iter().filter(|(.., table)| !table.is_empty()) {
            writeln!(out, "{}\n", format!("## {heading}\n\n{words}").trim_end())?;
            markdown::table(table, out)?;
        }
        if self.of_anyone.len() > MOST_OF_ANYONE {
            writeln!(
                out,
                "And {} more, which `factsd exemptions` lists.\n",
                self.of_anyone.len() - MOST_OF_ANYONE
            )?;
        }
        writeln!(out, "## Judged by\n")?;
        markdown::list(&judged_by::lines(&summary.judged_by), out)?;
        write!(out, "\n{SIGNATURE}")
    }
}

//! The tables of holds, of each host's patch state, and of the changes that were made under a freeze.

use std::cmp::Reverse;
use std::collections::HashSet;

use indexmap::IndexMap;

use super::tables::table::{Cell, Column, Table};
use crate::audit::register::{HostPatching, Register};
use crate::freeze::judge::exemption::State;
use crate::freeze::judge::ticket::Ticket;
use crate::history::breaches::Breach;
use crate::history::holds::JudgedHold;
use crate::packages::state;
use crate::parse::text::{brief, count};

const MOST_NAMED: usize = 5;

/// The names here are public, in JSON too: add, and never rename.
pub const HOLDS: &[Column<JudgedHold>] = &[
    ("host", "Host", |row| Cell::of(&row.host)),
    ("state", "State", |row| Cell::of(row.state)),
    ("package", "Package", |row| Cell::of(&row.period.hold.package)),
    ("kind", "Kind", |row| Cell::of(row.period.hold.kind)),
    ("ticket", "Ticket", |row| Cell::text(row.ticket.as_ref())),
    ("ticket_state", "", |row| Cell::text(row.exported.as_ref().map(|ticket| ticket.state.name()))),
    ("since", "Since", |row| Cell::Time(row.period.since)),
    ("ended", "Ended by", |row| Cell::time(row.period.ended)),
    ("age_days", "Days", |row| Cell::Number(row.age_days)),
    ("pending_security", "", |row| Cell::count_of(row.pending_security)),
    ("path", "", |row| Cell::of(&row.period.hold.path)),
    ("comment", "", |row| Cell::text(row.period.hold.comment.as_ref())),
    ("last_seen", "", |row| Cell::Time(row.period.last_seen)),
];

/// In CSV they are among the freezes, and must not be taken for one.
pub const HOLDS_AMONG_EXEMPTIONS: &[Column<JudgedHold>] = &[
    ("host", "", |row| Cell::of(&row.host)),
    ("state", "", |row| Cell::of(format!("{}-hold", row.state))),
    ("age_days", "", |row| Cell::Number(row.age_days)),
    ("ticket", "", |row| Cell::text(row.ticket.as_ref())),
    HOLDS[5],
    ("reason", "", |row| Cell::text(row.period.hold.comment.as_ref())),
    ("since", "", |row| Cell::Time(row.period.since)),
    ("key", "", |row| Cell::of(&row.period.hold.package)),
    ("source", "", |row| Cell::of(row.period.hold.kind)),
    ("pending_security", "", |row| Cell::count_of(row.pending_security)),
];

pub const PATCHING: &[Column<HostPatching>] = &[
    ("host", "Host", |row| Cell::of(&row.host)),
    ("pending_security", "Security updates", |row| Cell::count_of(row.pending_security)),
    ("last_patched", "Last patched", |row| Cell::time(row.last_patched)),
    ("metadata_date", "Metadata of", |row| Cell::time(row.metadata_date)),
    ("reboot_pending", "Reboot pending", |row| {
        Cell::text(row.reboot_pending.map(|is| if is { "yes" } else { "no" }))
    }),
    ("not_checked", "Not checked", |row| Cell::of(state::causes_in_words(&row.not_checked))),
];

pub const BREACHES: &[Column<(String, Breach)>] = &[
    ("host", "Host", |(host, _)| Cell::of(host)),
    ("ticket", "Ticket", |(_, breach)| Cell::text(breach.ticket.as_ref())),
    ("time", "Logged at", |(_, breach)| Cell::Time(breach.time)),
    ("zone", "Zone", |(_, breach)| Cell::of(if breach.has_zone { "UTC" } else { "unknown" })),
    ("packages", "Packages", |(_, breach)| Cell::of(breach.packages_in_words())),
    ("key", "", |(_, breach)| Cell::of(&breach.key)),
    ("period_started", "", |(_, breach)| Cell::Time(breach.period_started)),
];

/// For people: one row for a hold that is the same on many hosts.
pub fn shared_holds(holds: &[JudgedHold]) -> Table {
    let mut shared = IndexMap::<_, Vec<&JudgedHold>>::new();
    for row in holds {
        shared
            .entry((&row.period.hold.package, row.period.hold.kind, row.state, &row.ticket))
            .or_default()
            .push(row);
    }
    let columns: &[Column<Vec<&JudgedHold>>] = &[
        ("package", "Held package", |same| Cell::of(&same[0].period.hold.package)),
        ("state", "State", |same| Cell::of(same[0].state)),
        ("kind", "Kind", |same| Cell::of(same[0].period.hold.kind)),
        ("", "For at least", |same| {
            Cell::text(same.iter().map(|row| row.age_days).max().map(|days| format!("{days} d")))
        }),
        ("age_days", "", |same| Cell::number(same.iter().map(|row| row.age_days).max())),
        ("ticket", "", |same| Cell::text(same[0].ticket.as_ref())),
        ("", "Ticket", |same| ticket_with_state(same[0].ticket.as_deref(), same[0].exported.as_ref())),
        ("pending_security", "Security updates", |same| {
            Cell::count_of(same.iter().filter_map(|row| row.pending_security).reduce(|sum, more| sum + more))
        }),
        ("", "Hosts", |same| hosts_in_words(same)),
        ("hosts", "", |same| Cell::count(same.len())),
    ];
    Table::of("", columns, shared.values())
}

/// The hosts whose patch state was read, with the most security updates first.
pub fn by_updates_waiting(hosts: &[HostPatching]) -> Table {
    let mut read: Vec<&HostPatching> = hosts.iter().filter(|host| host.is_read).collect();
    read.sort_by_key(|host| Reverse(host.pending_security));
    Table::of("", PATCHING, read)
}

/// `CHG0004417 (closed)`
pub fn ticket_with_state(ticket: Option<&str>, exported: Option<&Ticket>) -> Cell {
    let state = exported.map(|ticket| format!(" ({})", ticket.state.name())).unwrap_or_default();
    Cell::text(ticket.map(|ticket| format!("{ticket}{state}")))
}

fn hosts_in_words(same: &[&JudgedHold]) -> Cell {
    let named = same.iter().take(MOST_NAMED).map(|row| row.host.as_str()).collect::<Vec<_>>().join(", ");
    Cell::of(if same.len() > MOST_NAMED {
        format!("{named} and {} more", same.len() - MOST_NAMED)
    } else {
        named
    })
}

/// The freeze or the hold behind which the most security updates wait on one host, in words that follow "the".
pub fn most_dangerous(register: &Register) -> Option<String> {
    let freeze = register.exemptions.first().filter(|row| row.state != State::Scheduled).map(|row| {
        let name = row
            .ticket
            .as_deref()
            .map_or_else(|| format!("`{}`", row.key), |ticket| format!("under {}", brief(ticket)));
        (row.pending_security, format!("{} freeze {name} on {}", row.state.name(), row.host))
    });
    let hold = register.holds.iter().find(|row| !row.is_expected).map(|row| {
        (row.pending_security, format!("{} hold of {} on {}", row.state, row.period.hold.package, row.host))
    });
    let (pending, name) = [hold, freeze].into_iter().flatten().max_by_key(|(pending, _)| *pending)?;
    let updates = count(pending.filter(|number| *number > 0)?, "security update");
    let exempt = register.all_rows().map(|row| &row.host).chain(register.holds.iter().map(|row| &row.host));
    let exempt: HashSet<&String> = exempt.collect();
    let uncounted =
        register.patching.iter().filter(|row| row.pending_security.is_none() && exempt.contains(&row.host));
    let doubt = match uncounted.count() {
        0 => String::new(),
        hosts => format!(" More may wait on {} with no count.", count(hosts, "exempt host")),
    };
    Some(format!("{name}, with {updates} waiting behind it.{doubt}"))
}

/// Nothing, if no host's patch state was read.
pub fn summary(register: &Register) -> Option<String> {
    let read: Vec<&HostPatching> = register.patching.iter().filter(|row| row.is_read).collect();
    let hosts = |is_it: fn(&HostPatching) -> bool| read.iter().filter(|row| is_it(row)).count();
    (!read.is_empty()).then(|| {
        format!(
            "{}. Of {} with a patch state, {} with security updates pending, and {} with a reboot pending.",
            count(register.holds.len(), "hold"),
            count(read.len(), "host"),
            hosts(|row| row.pending_security > Some(0)),
            hosts(|row| row.reboot_pending == Some(true)),
        )
    })
}

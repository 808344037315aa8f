//! The register with one row a ticket.

use indexmap::{IndexMap, IndexSet};
use jiff::Timestamp;

use super::tables::table::{Cell, Column, Table};
use super::ticket_ids;
use crate::audit::register::Register;
use crate::freeze::judge::row::Row;
use crate::freeze::judge::ticket;
use crate::parse::date;

/// All that names one ticket, however each spells it.
#[derive(Default)]
struct TicketRow {
    /// As it is first spelt. None for all that has no ticket.
    ticket: Option<String>,
    ticket_state: Option<&'static str>,
    hosts: IndexSet<String>,
    /// Those of its hosts that are unknown, and had a freeze under it when they were last seen.
    unknown_hosts: IndexSet<String>,
    /// How many of its freezes, holds and overrides are in each state.
    states: IndexMap<String, usize>,
    owners: IndexSet<String>,
    approvers: IndexSet<String>,
    since: Option<Timestamp>,
    /// The latest, with how it is written. A freeze with no end has the latest of all.
    expiry: Option<(Timestamp, Option<String>)>,
}

/// The names are public, in JSON too: add, and never rename.
const COLUMNS: &[Column<TicketRow>] = &[
    ("ticket", "", |row| Cell::text(row.ticket.as_ref())),
    ("", "Ticket", |row| Cell::of(row.ticket.as_deref().unwrap_or("no ticket"))),
    ("ticket_state", "Ticket state", |row| Cell::text(row.ticket_state)),
    ("states", "Covers", |row| {
        Cell::of_all(row.states.iter().map(|(state, number)| format!("{number} {state}")))
    }),
    ("since", "Since", |row| Cell::time(row.since)),
    ("expires", "Expires", |row| Cell::moment(row.expiry.as_ref().and_then(|(_, written)| written.as_ref()))),
    ("owners", "Owner", |row| Cell::of_all(&row.owners)),
    ("approvers", "Approver", |row| Cell::of_all(&row.approvers)),
    ("hosts", "Hosts", |row| Cell::of_all(&row.hosts)),
    ("unknown_hosts", "", |row| Cell::of_all(&row.unknown_hosts)),
];

#[derive(Default)]
struct TicketRows(IndexMap<Option<String>, TicketRow>);

/// In the order of the register.
pub fn table(register: &Register) -> Table {
    let mut rows = TicketRows::default();
    for freeze in &register.exemptions {
        rows.add_freeze(freeze, freeze.state.name());
    }
    for freeze in &register.out_of_sight {
        rows.add_freeze(freeze, "unknown");
    }
    for freeze in register.unknown.iter().flat_map(|unknown| &unknown.last_exemptions) {
        rows.of(freeze.ticket.as_deref()).unknown_hosts.insert(freeze.host.clone());
    }
    for hold in &register.holds {
        let ticket_state = hold.exported.as_ref().map(|ticket| ticket.state.name());
        rows.of(hold.ticket.as_deref()).add(
            &hold.host,
            format!("{}-hold", hold.state),
            ticket_state,
            Some(hold.period.since),
        );
    }
    for lasting in &register.overrides {
        let row = rows.of(Some(&lasting.terms.ticket));
        row.add(&lasting.host, "override".into(), lasting.ticket_state, Some(lasting.terms.since));
    }
    Table::of("Tickets", COLUMNS, rows.0.values()).without_empty(&["Ticket state", "Approver"])
}

impl TicketRows {
    fn of(&mut self, written: Option<&str>) -> &mut TicketRow {
        let new = || TicketRow { ticket: written.map(String::from), ..TicketRow::default() };
        self.0.entry(written.map(identity)).or_insert_with(new)
    }

    fn add_freeze(&mut self, freeze: &Row, state: &str) {
        let row = self.of(freeze.ticket.as_deref());
        row.add(&freeze.host, state.into(), freeze.ticket_state, freeze.since);
        row.owners.extend(freeze.owner.clone());
        row.approvers.extend(freeze.approver.clone());
        let end = freeze.expires.as_ref().and_then(|expires| date::parse(expires, None).ok());
        let expiry = (end.map_or(Timestamp::MAX, date::Moment::end), freeze.expires.clone());
        row.expiry = row.expiry.take().max(Some(expiry));
    }
}

impl TicketRow {
    fn add(
        &mut self,
        host: &str,
        state: String,
        ticket_state: Option<&'static str>,
        since: Option<Timestamp>,
    ) {
        self.hosts.insert(host.into());
        *self.states.entry(state).or_default() += 1;
        self.ticket_state = self.ticket_state.or(ticket_state);
        self.since = self.since.into_iter().chain(since).min();
    }
}

/// A link to a ticket, or its id with words around it, is that ticket.
fn identity(written: &str) -> String {
    match &ticket_ids::ids_in(written)[..] {
        [id] => ticket::normalise(id),
        _ => ticket::normalise(written),
    }
}

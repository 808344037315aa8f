//! The hosts and tasks that a run held back, with the freezes that stopped each.

use serde::{Deserialize, Serialize};

use super::tables::table::{Cell, Table};
use crate::parse::text::printable;

#[derive(Deserialize)]
pub struct Skipped {
    host: String,
    /// What the guard was asked for, or `fact` where a task would have lost a freeze.
    action: String,
    guard: GuardResult,
    #[serde(default)]
    task: String,
    /// The delegate that the guard's result is about, if it is not about the host.
    #[serde(default)]
    delegate: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GuardResult {
    verdict: String,
    msg: String,
    next_clear: Option<String>,
    exemptions: Vec<Freeze>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Freeze {
    key: String,
    state: String,
    only: Option<Vec<String>>,
    ticket: Option<String>,
    owner: Option<String>,
    reason: Option<String>,
    expires: Option<String>,
}

/// One freeze in the way of one host. A cell with nothing to say is empty.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Row<'a> {
    host: &'a str,
    skipped: &'a str,
    verdict: &'a str,
    ticket: &'a str,
    owner: &'a str,
    reason: &'a str,
    expires: &'a str,
    task: &'a str,
    delegate: &'a str,
    next_clear: &'a str,
    /// The line names a freeze by this if it has no ticket and no reason.
    #[serde(skip)]
    key: &'a str,
}

impl<'a> Row<'a> {
    fn cells(self) -> [(&'static str, &'a str); 10] {
        [
            ("host", self.host),
            ("skipped", self.skipped),
            ("verdict", self.verdict),
            ("ticket", self.ticket),
            ("owner", self.owner),
            ("reason", self.reason),
            ("expires", self.expires),
            ("task", self.task),
            ("delegate", self.delegate),
            ("next_clear", self.next_clear),
        ]
    }

    /// `db01 (packages): frozen, ticket CHG0004417, owner storage, reason disk move, expires 2027-01-08`
    fn line(self) -> String {
        let Self { host, skipped, verdict, ticket, owner, reason, expires, task, delegate, next_clear, key } =
            self;
        let mut line = match task {
            "" => format!("{host} ({skipped}): "),
            _ if skipped == "other" => format!("{host}, at \"{task}\": "),
            _ => format!("{host}, at \"{task}\" ({skipped}): "),
        };
        if !delegate.is_empty() {
            line += &format!("its delegate {delegate} is ");
        }
        line += verdict;
        if ticket.is_empty() && reason.is_empty() {
            line += &format!(" by `{key}`");
        }
        for (title, cell) in [
            ("ticket", ticket),
            ("owner", owner),
            ("reason", reason),
            ("expires", expires),
            ("next clear at", next_clear),
        ] {
            if !cell.is_empty() {
                line += &format!(", {title} {cell}");
            }
        }
        printable(&line).into_owned()
    }
}

impl Skipped {
    /// One for each freeze that blocks the action. A host that is unknown has the cause as its reason.
    fn rows(&self) -> Vec<Row<'_>> {
        let shared = Row {
            host: &self.host,
            skipped: &self.action,
            verdict: &self.guard.verdict,
            task: &self.task,
            delegate: &self.delegate,
            next_clear: self.guard.next_clear.as_deref().unwrap_or_default(),
            ..Row::default()
        };
        let mut rows = Vec::new();
        for freeze in self.guard.exemptions.iter().filter(|freeze| self.is_blocked_by(freeze)) {
            let [ticket, owner, reason, expires] =
                [&freeze.ticket, &freeze.owner, &freeze.reason, &freeze.expires]
                    .map(|text| text.as_deref().unwrap_or_default());
            rows.push(Row { ticket, owner, reason, expires, key: &freeze.key, ..shared });
        }
        if rows.is_empty() || shared.verdict == "unknown" {
            rows.push(Row { reason: self.guard.msg.trim_start_matches("unknown: "), ..shared });
        }
        rows
    }

    fn is_blocked_by(&self, freeze: &Freeze) -> bool {
        let covers_it = freeze.only.as_ref().is_none_or(|only| only.contains(&self.action));
        self.action == "fact" || (freeze.state != "scheduled" && covers_it)
    }
}

pub fn rows(hosts: &[Skipped]) -> Vec<Row<'_>> {
    hosts.iter().flat_map(Skipped::rows).collect()
}

pub fn table(hosts: &[Skipped]) -> Table {
    let cells = |row: Row| row.cells().map(|(_, cell)| Cell::of(cell)).into();
    Table::of_rows(Row::default().cells().map(|(title, _)| title), rows(hosts).into_iter().map(cells))
}

pub fn lines(hosts: &[Skipped]) -> Vec<String> {
    rows(hosts).into_iter().map(Row::line).collect()
}

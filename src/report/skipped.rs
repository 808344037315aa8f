//! The hosts that a play skipped, with the freezes that stopped each.

use serde::Deserialize;

use super::table::Table;
use crate::parse::text::printable;

#[derive(Deserialize)]
pub struct Skipped {
    host: String,
    /// What the guard was asked for.
    action: String,
    guard: GuardResult,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GuardResult {
    verdict: String,
    msg: String,
    exemptions: Vec<Freeze>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Freeze {
    state: String,
    only: Option<Vec<String>>,
    ticket: Option<String>,
    owner: Option<String>,
    reason: Option<String>,
    expires: Option<String>,
}

const TITLES: [&str; 7] = ["host", "skipped", "verdict", "ticket", "owner", "reason", "expires"];

impl Skipped {
    /// One for each freeze that blocks the action. A host that is unknown has the cause as its reason.
    fn rows(&self) -> Vec<[&str; 7]> {
        let (host, action, verdict) = (self.host.as_str(), self.action.as_str(), self.guard.verdict.as_str());
        let blocks = |freeze: &&Freeze| {
            freeze.state != "scheduled" && freeze.only.as_ref().is_none_or(|only| only.contains(&self.action))
        };
        let mut rows = Vec::new();
        for freeze in self.guard.exemptions.iter().filter(blocks) {
            let [ticket, owner, reason, expires] =
                [&freeze.ticket, &freeze.owner, &freeze.reason, &freeze.expires]
                    .map(|text| text.as_deref().unwrap_or_default());
            rows.push([host, action, verdict, ticket, owner, reason, expires]);
        }
        if rows.is_empty() || verdict == "unknown" {
            rows.push([host, action, verdict, "", "", &self.guard.msg, ""]);
        }
        rows
    }
}

pub fn table(hosts: &[Skipped]) -> Table {
    let mut table = Table::new(TITLES);
    for row in hosts.iter().flat_map(Skipped::rows) {
        table.push(row);
    }
    table
}

/// `db01 (packages): frozen, ticket CHG0004417, owner storage, reason disk move, expires 2027-01-08`
pub fn lines(hosts: &[Skipped]) -> Vec<String> {
    let line = |row: [&str; 7]| {
        let [host, action, verdict, ..] = row;
        let given = TITLES.iter().zip(row).skip(3).filter(|(_, cell)| !cell.is_empty());
        let terms: String = given.map(|(title, cell)| format!(", {title} {cell}")).collect();
        printable(&format!("{host} ({action}): {verdict}{terms}")).into_owned()
    };
    hosts.iter().flat_map(Skipped::rows).map(line).collect()
}

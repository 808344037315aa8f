//! Every host with its groups and findings, for the script to look up.

use indexmap::IndexSet;
use serde::Serialize;

use super::overview::status;
use crate::audit::host::HostReport;
use crate::history::holds::JudgedHold;
use crate::parse::text::printable;
use crate::report::tables::table::{Cell, Table};
use crate::rules::finding::Finding;

/// A place in `Directory::texts`. A fleet repeats the same few messages on thousands of hosts.
type TextId = usize;

#[derive(Default, Serialize)]
pub struct Directory {
    texts: IndexSet<String>,
    hosts: Vec<Entry>,
}

/// The name, the status, the groups, the findings and the holds.
#[derive(Serialize)]
struct Entry(String, TextId, Vec<TextId>, Vec<FindingEntry>, Vec<HoldEntry>);

/// The state, the package, the kind and the ticket.
type HoldEntry = [TextId; 4];

/// The rule, the severity, the place, the message and the remedy.
type FindingEntry = [TextId; 5];

impl Directory {
    pub fn add(&mut self, report: &HostReport) {
        let status = self.id(status(report.judgement.verdict()));
        let groups = report.groups.iter().map(|group| self.id(group)).collect();
        let findings = report.findings.iter().map(|finding| self.finding(finding)).collect();
        let holds = report.holds.iter().map(|hold| self.hold(hold)).collect();
        self.hosts.push(Entry(printable(&report.host).into(), status, groups, findings, holds));
    }

    fn hold(&mut self, JudgedHold { state, period, ticket, .. }: &JudgedHold) -> HoldEntry {
        let (state, kind) = (state.to_string(), period.hold.kind.to_string());
        [&state, &period.hold.package, &kind, ticket.as_deref().unwrap_or_default()].map(|text| self.id(text))
    }

    fn finding(&mut self, finding: &Finding) -> FindingEntry {
        let line = finding.position.map(|(line, _)| format!(":{line}")).unwrap_or_default();
        let place = format!("{}{line}", finding.path);
        [finding.rule.as_str(), finding.severity.name(), &place, &finding.message, &finding.help]
            .map(|text| self.id(text))
    }

    fn id(&mut self, text: &str) -> TextId {
        self.texts.insert_full(printable(text).into()).0
    }

    /// The hosts that have findings.
    pub fn table(&self) -> Table {
        let row = |Entry(host, status, _, findings, _): &Entry| {
            let rules: IndexSet<&str> =
                findings.iter().map(|[rule, ..]| self.texts[*rule].as_str()).collect();
            (!rules.is_empty())
                .then(|| [host, &self.texts[*status], &Vec::from_iter(rules).join(", ")].map(Cell::of).into())
        };
        Table::of_rows(["Host", "Status", "Rules"], self.hosts.iter().filter_map(row))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("lists of text and numbers are valid JSON")
    }
}

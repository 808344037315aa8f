//! All that an assessor is given: a cover and its tables. The HTML page and the workbook each show the whole of it.

mod cover;
mod sections;

use std::io::{self, Write};

use jiff::Timestamp;

use super::findings::Report;
use super::format::Format;
use super::grouped::Groups;
use super::html;
use super::tables::workbook;
use crate::audit::host::HostReport;
use crate::audit::register::Register;
use crate::audit::summary::Summary;
use crate::history::span::History;
use crate::rules::settled::Findings;
use crate::survey::chain::Verification;
use sections::{ListedFinding, ListedHost};

pub struct Assessment {
    format: Format,
    now: Timestamp,
    register: Register,
    hosts: Vec<ListedHost>,
    findings: Vec<ListedFinding>,
    groups: Groups,
    /// None where no source is a survey.
    past: Option<(History, Verification)>,
}

impl Assessment {
    pub fn new(format: Format, now: Timestamp) -> Self {
        let (register, hosts, findings) = Default::default();
        Self { format, now, register, hosts, findings, groups: Groups::new(1), past: None }
    }
}

impl Report for Assessment {
    fn shows_the_past(&self) -> bool {
        true
    }

    fn add_past(&mut self, history: History, verification: Verification) {
        self.past = Some((history, verification));
    }

    fn add_findings(&mut self, host: Option<&str>, findings: &Findings, _: &mut dyn Write) -> io::Result<()> {
        for finding in findings.iter() {
            self.groups.add(finding, host.unwrap_or_default());
            self.findings.push(ListedFinding::of(finding, host));
        }
        Ok(())
    }

    fn add_host(&mut self, report: &HostReport, out: &mut dyn Write) -> io::Result<()> {
        self.register.add(report, self.now);
        self.hosts.push(ListedHost::of(report, self.register.number_of_calendar(report)));
        self.add_findings(Some(&report.host), &report.findings, out)
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        self.register.finish(summary);
        let (register, history) = (&self.register, self.past.as_ref().map(|(history, _)| history));
        let trend = history.map_or(Vec::new(), |history| cover::trend(history, register, summary));
        let mut all = sections::of_the_present(register, summary);
        all.extend(sections::of_the_findings(&self.findings, &mut self.groups, summary));
        all.extend(history.into_iter().flat_map(|history| sections::of_the_past(history, &trend)));
        all.push(sections::of_the_hosts(std::mem::take(&mut self.hosts), history));

        let cover = cover::of(register, summary, self.past.as_ref());
        match self.format {
            Format::Xlsx => workbook::write_with_cover(&cover, &all, out),
            _ => html::write(&cover, &all, html::charts(&trend, &register.exemptions, summary.as_of), out),
        }
    }
}

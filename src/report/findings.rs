//! What every format of findings can do.

use std::io::{self, Write};

use crate::audit::host::HostReport;
use crate::audit::summary::Summary;
use crate::history::span::History;
use crate::rules::settled::Findings;
use crate::survey::chain::Verification;

pub trait Report {
    /// Whether it is worth reading earlier surveys for this report.
    fn shows_the_past(&self) -> bool {
        false
    }

    fn add_past(&mut self, _: History, _: Verification) {}

    /// `host` is None for the files of a repository or of the policy.
    fn add_findings(
        &mut self,
        host: Option<&str>,
        findings: &Findings,
        out: &mut dyn Write,
    ) -> io::Result<()>;

    fn add_host(&mut self, report: &HostReport, out: &mut dyn Write) -> io::Result<()> {
        self.add_findings(Some(&report.host), &report.findings, out)
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()>;
}

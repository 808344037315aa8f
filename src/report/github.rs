//! GitHub Actions' annotations.

use std::io::{self, Write};

use super::annotation::{Annotator, unseen_lines};
use super::findings::Report;
use super::judged_by;
use crate::audit::summary::Summary;
use crate::parse::text::printable;
use crate::policy::rule_name::Severity;
use crate::rules::settled::Findings;

#[derive(Default)]
pub struct Github(Annotator);

impl Report for Github {
    fn add_findings(
        &mut self,
        host: Option<&str>,
        findings: &Findings,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        for finding in findings.iter() {
            let annotation = self.0.annotate(host, finding);
            let level = match annotation.severity {
                Severity::Note => "notice",
                Severity::Warning => "warning",
                Severity::Error => "error",
            };
            write!(out, "::{level} file={}", property(&annotation.path))?;
            if let Some((line, column)) = annotation.position {
                write!(out, ",line={line},col={column}")?;
            }
            writeln!(out, ",title={}::{}", annotation.rule, data(&annotation.text))?;
        }
        Ok(())
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        for cause in unseen_lines(summary) {
            writeln!(out, "::error title=unknown::{}", data(&cause))?;
        }
        // These go to the job's log, and make no annotation.
        for line in judged_by::narrowing_lines(&summary.judged_by) {
            writeln!(out, "{}", data(&line))?;
        }
        Ok(())
    }
}

/// The runner also obeys `##[...]` anywhere in a line.
fn data(text: &str) -> String {
    printable(text).replace('%', "%25").replace("##[", "## [")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

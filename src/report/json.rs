//! The JSON of `lint` and `audit`. These structs are the public interface: fields are added, never renamed.

use std::collections::BTreeMap;
use std::io::{self, Write};

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Serialize;

use super::findings::Report;
use super::json_writer::{self, VERSION};
use crate::audit::summary::Summary;
use crate::freeze::judge::judgement::Verdict;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::finding::Finding;
use crate::rules::settled::Findings;
use crate::sources::judged_by::JudgedBy;
use crate::sources::unknown::{Cause, Unknown};

#[derive(Serialize)]
pub struct FindingRecord<'a> {
    rule: RuleName,
    severity: Severity,
    host: Option<&'a str>,
    path: &'a str,
    line: Option<usize>,
    column: Option<usize>,
    key: Option<&'a str>,
    message: &'a str,
    help: &'a str,
}

/// When and what was looked at.
#[derive(Serialize)]
pub struct CoverageRecord<'a> {
    as_of: Timestamp,
    oldest_data: Option<Timestamp>,
    newest_data: Option<Timestamp>,
    hosts: usize,
    verdicts: BTreeMap<Verdict, usize>,
    unknown: Vec<UnknownRecord<'a>>,
    unknown_exemptions: usize,
    judged_by: &'a JudgedBy,
}

#[derive(Serialize)]
struct UnknownRecord<'a> {
    host: Option<&'a String>,
    cause: &'a Cause,
}

#[derive(Serialize)]
struct SummaryRecord<'a> {
    #[serde(flatten)]
    coverage: CoverageRecord<'a>,
    facts: usize,
    errors: usize,
    warnings: usize,
    notes: usize,
    ignored: usize,
    rules: IndexMap<RuleName, usize>,
    not_checked: Vec<&'static str>,
    not_evaluated: usize,
    not_traced: &'a [String],
}

impl<'a> FindingRecord<'a> {
    pub fn new(finding: &'a Finding, host: Option<&'a str>) -> Self {
        let Finding { rule, severity, path, position, key, message, help, .. } = finding;
        let (line, column) = position.unzip();
        Self {
            rule: *rule,
            severity: *severity,
            host,
            path,
            line,
            column,
            key: key.as_deref(),
            message,
            help,
        }
    }
}

impl<'a> CoverageRecord<'a> {
    pub fn new(summary: &'a Summary) -> Self {
        let (oldest_data, newest_data) = summary.observed.unzip();
        let record = |Unknown { host, cause }: &'a Unknown| UnknownRecord {
            host: (!host.is_empty()).then_some(host),
            cause,
        };
        Self {
            as_of: summary.as_of,
            oldest_data,
            newest_data,
            hosts: summary.hosts,
            verdicts: Verdict::ALL.map(|verdict| (verdict, summary.hosts_with(verdict))).into(),
            unknown: summary.unknown.iter().map(record).collect(),
            unknown_exemptions: summary.unknown_exemptions,
            judged_by: &summary.judged_by,
        }
    }
}

impl<'a> SummaryRecord<'a> {
    fn new(summary: &'a Summary) -> Self {
        let mut rules = IndexMap::new();
        for ((_, rule), tally) in &summary.by_rule {
            *rules.entry(*rule).or_default() += tally.findings;
        }
        Self {
            coverage: CoverageRecord::new(summary),
            facts: summary.facts,
            errors: summary.count(Severity::Error),
            warnings: summary.count(Severity::Warning),
            notes: summary.count(Severity::Note),
            ignored: summary.ignored,
            rules,
            not_checked: summary.not_checked(),
            not_evaluated: summary.unevaluated,
            not_traced: &summary.untraced,
        }
    }
}

/// Writes each finding as it comes, one a line.
#[derive(Default)]
pub struct Json {
    has_findings: bool,
}

fn write_opening(out: &mut dyn Write) -> io::Result<()> {
    write!(out, r#"{{"version": {VERSION}, "findings": ["#)
}

impl Report for Json {
    fn add_findings(
        &mut self,
        host: Option<&str>,
        findings: &Findings,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        for finding in findings.iter() {
            if self.has_findings {
                write!(out, ",")?;
            } else {
                write_opening(out)?;
            }
            self.has_findings = true;
            writeln!(out)?;
            json_writer::compact(out, &FindingRecord::new(finding, host))?;
        }
        Ok(())
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        if self.has_findings {
            writeln!(out)?;
        } else {
            write_opening(out)?;
        }
        write!(out, r#"], "summary": "#)?;
        json_writer::pretty(out, &SummaryRecord::new(summary))?;
        writeln!(out, "}}")
    }
}

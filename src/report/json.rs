//! The JSON of `lint` and `audit`. These structs are the public interface: fields are added, never renamed.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Report;
use crate::audit::{HostReport, Summary};
use crate::exemption::Verdict;
use crate::finding::{Finding, Severity};

pub const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct FindingRecord<'a> {
    rule: &'a str,
    severity: Severity,
    host: Option<&'a str>,
    path: &'a str,
    line: Option<usize>,
    column: Option<usize>,
    key: Option<&'a str>,
    message: &'a str,
    help: &'a str,
}

impl<'a> FindingRecord<'a> {
    pub fn new(finding: &'a Finding, host: Option<&'a str>) -> Self {
        let Finding { rule, severity, path, position, key, message, help, .. } = finding;
        let (line, column) = position.unzip();
        Self { rule, severity: *severity, host, path, line, column, key: key.as_deref(), message, help }
    }
}

/// JSON with no character that a terminal would act on, should it be printed to one.
pub fn write(out: &mut dyn Write, value: &impl Serialize, pretty: bool) -> io::Result<()> {
    let text = if pretty { serde_json::to_string_pretty(value) } else { serde_json::to_string(value) }?;
    let mut rest = text.as_str();
    while !rest.is_ascii()
        && let Some((at, control)) = rest
            .char_indices()
            .find(|(_, character)| *character > '\x7f' && crate::text::is_unsafe_to_show(*character))
    {
        write!(out, "{}\\u{:04x}", &rest[..at], u32::from(control))?;
        rest = &rest[at + control.len_utf8()..];
    }
    out.write_all(rest.as_bytes())
}

/// A whole document, for people to read too.
pub fn document(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    write(out, value, true)?;
    writeln!(out)
}

/// Writes a list an item at a time, one a line.
#[derive(Default)]
pub struct List {
    length: usize,
}

impl List {
    /// `opening` is the text up to and with the `[`.
    pub fn push(&mut self, out: &mut dyn Write, opening: &str, item: &impl Serialize) -> io::Result<()> {
        writeln!(out, "{}", if self.length == 0 { opening } else { "," })?;
        self.length += 1;
        write(out, item, false)
    }

    pub fn close(&self, out: &mut dyn Write, opening: &str) -> io::Result<()> {
        write!(out, "{}]", if self.length == 0 { opening } else { "\n" })
    }
}

#[derive(Default)]
pub struct Json(List);

const OPENING: &str = r#"{"version": 1, "findings": ["#;

impl Report for Json {
    fn add(&mut self, report: &HostReport, out: &mut dyn Write) -> io::Result<()> {
        let host = report.host.as_deref();
        report
            .findings
            .iter()
            .try_for_each(|finding| self.0.push(out, OPENING, &FindingRecord::new(finding, host)))
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        let mut rules = Map::new();
        for ((_, rule), tally) in &summary.by_rule {
            let before = rules.get(*rule).and_then(Value::as_u64).unwrap_or(0);
            rules.insert((*rule).into(), (before + tally.findings as u64).into());
        }
        let mut record = coverage(summary);
        record["facts"] = summary.facts.into();
        for severity in Severity::WORST_FIRST {
            record[format!("{}s", severity.name())] = summary.count(severity).into();
        }
        record["ignored"] = summary.ignored.into();
        record["rules"] = rules.into();
        record["not_checked"] = summary.not_checked().into();
        record["not_evaluated"] = summary.unevaluated.into();
        self.0.close(out, OPENING)?;
        write!(out, ", \"summary\": ")?;
        write(out, &record, true)?;
        writeln!(out, "}}")
    }
}

/// When and what was looked at.
pub fn coverage(summary: &Summary) -> Value {
    let verdicts: Map<String, Value> = Verdict::ALL
        .iter()
        .map(|verdict| (verdict.name().into(), summary.hosts_with(*verdict).into()))
        .collect();
    let (oldest, newest) = summary.observed.unzip();
    json!({"as_of": summary.as_of, "oldest_data": oldest, "newest_data": newest, "hosts": summary.hosts, "verdicts": verdicts, "unknown": summary.unseen})
}

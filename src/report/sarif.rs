//! SARIF 2.1.0, as code scanning services take it.

use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use super::annotation::{Annotation, Annotator, unseen_lines};
use super::findings::Report;
use super::json_writer;
use crate::audit::summary::Summary;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::registry;
use crate::rules::rule::Rule;
use crate::rules::settled::Findings;
use crate::sources::judged_by::JudgedBy;

const ENCODED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Writes each result as it comes, one a line. What describes the run follows them.
#[derive(Default)]
pub struct Sarif {
    annotator: Annotator,
    has_results: bool,
}

const OPENING: &str = r#"{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [{"columnKind": "unicodeCodePoints", "results": ["#;

#[derive(Serialize)]
struct Properties<'a> {
    judged_by: &'a JudgedBy,
}

#[derive(Serialize)]
struct Tool {
    driver: Driver,
}

#[derive(Serialize)]
struct Driver {
    name: &'static str,
    version: &'static str,
    rules: Vec<Descriptor>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Descriptor {
    id: RuleName,
    short_description: Message,
    full_description: Message,
    help: Message,
    default_configuration: Configuration,
}

#[derive(Serialize)]
struct Configuration {
    level: Severity,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Invocation {
    execution_successful: bool,
    tool_execution_notifications: Vec<Notification>,
}

#[derive(Serialize)]
struct Notification {
    level: Severity,
    message: Message,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifResult {
    rule_id: RuleName,
    level: Severity,
    message: Message,
    locations: [Location; 1],
    partial_fingerprints: Fingerprints,
}

#[derive(Serialize)]
struct Message {
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    physical_location: PhysicalLocation,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: ArtifactLocation,
    region: Region,
}

#[derive(Serialize)]
struct ArtifactLocation {
    uri: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: usize,
    start_column: usize,
    end_line: usize,
    end_column: usize,
}

#[derive(Serialize)]
struct Fingerprints {
    #[serde(rename = "factsd/v1")]
    first: String,
}

impl Message {
    /// A single brace would start a placeholder.
    fn new(text: &str) -> Self {
        Self { text: text.replace('{', "{{").replace('}', "}}") }
    }
}

impl Descriptor {
    fn of(rule: &Rule) -> Self {
        Self {
            id: rule.name,
            short_description: Message::new(
                rule.what.split_inclusive(". ").next().unwrap_or(rule.what).trim_end(),
            ),
            full_description: Message::new(&format!("{} Why it matters: {}.", rule.what, rule.why)),
            help: Message::new(&format!("Why it matters: {}. {}", rule.why, rule.remedy)),
            default_configuration: Configuration { level: rule.severity },
        }
    }
}

impl SarifResult {
    fn of(annotation: Annotation) -> Self {
        let (start_line, start_column) = annotation.position.unwrap_or((1, 1));
        let (end_line, end_column) = annotation.end.unwrap_or((start_line, start_column));
        let physical_location = PhysicalLocation {
            artifact_location: ArtifactLocation { uri: uri(&annotation.path) },
            region: Region { start_line, start_column, end_line, end_column },
        };
        // Unescaped brackets would make a link of users' text.
        let text = annotation.text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
        Self {
            rule_id: annotation.rule,
            level: annotation.severity,
            message: Message::new(&text),
            locations: [Location { physical_location }],
            partial_fingerprints: Fingerprints { first: annotation.fingerprint },
        }
    }
}

fn uri(path: &str) -> String {
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(path, ENCODED_IN_PATHS))
}

impl Report for Sarif {
    fn add_findings(
        &mut self,
        host: Option<&str>,
        findings: &Findings,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        for finding in findings.iter() {
            writeln!(out, "{}", if self.has_results { "," } else { OPENING })?;
            self.has_results = true;
            json_writer::compact(out, &SarifResult::of(self.annotator.annotate(host, finding)))?;
        }
        Ok(())
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        let notify = |text: String| Notification { level: Severity::Error, message: Message::new(&text) };
        let invocation = Invocation {
            execution_successful: summary.unknown.is_empty(),
            tool_execution_notifications: unseen_lines(summary).map(notify).collect(),
        };
        let rules = registry::all().map(Descriptor::of).collect();
        let tool = Tool { driver: Driver { name: "factsd", version: env!("CARGO_PKG_VERSION"), rules } };
        writeln!(out, "{}", if self.has_results { "" } else { OPENING })?;
        write!(out, r#"], "invocations": "#)?;
        json_writer::pretty(out, &[invocation])?;
        write!(out, r#", "properties": "#)?;
        json_writer::pretty(out, &Properties { judged_by: &summary.judged_by })?;
        write!(out, r#", "tool": "#)?;
        json_writer::pretty(out, &tool)?;
        writeln!(out, "}}]}}")
    }
}

//! GitLab's code quality report.

use std::io::{self, Write};

use serde::Serialize;

use super::annotation::{Annotation, Annotator, unseen_lines};
use super::findings::Report;
use super::json_writer;
use crate::audit::summary::Summary;
use crate::parse::hash;
use crate::policy::rule_name::Severity;
use crate::rules::settled::Findings;

#[derive(Default)]
pub struct Gitlab {
    annotator: Annotator,
    issues: Vec<Issue>,
}

#[derive(Serialize)]
struct Issue {
    description: String,
    check_name: &'static str,
    fingerprint: String,
    severity: &'static str,
    location: Location,
}

#[derive(Serialize)]
struct Location {
    path: String,
    lines: Lines,
}

#[derive(Serialize)]
struct Lines {
    begin: usize,
}

impl Issue {
    fn of(annotation: Annotation) -> Self {
        let begin = annotation.position.map_or(1, |(line, _)| line);
        Self {
            description: annotation.text,
            check_name: annotation.rule.as_str(),
            fingerprint: annotation.fingerprint,
            severity: match annotation.severity {
                Severity::Note => "info",
                Severity::Warning => "minor",
                Severity::Error => "major",
            },
            location: Location { path: annotation.path, lines: Lines { begin } },
        }
    }

    fn of_unseen(cause: String) -> Self {
        Self {
            fingerprint: hash::sha256(cause.as_bytes()),
            description: cause,
            check_name: "unknown",
            severity: "major",
            location: Location { path: ".".into(), lines: Lines { begin: 1 } },
        }
    }
}

impl Report for Gitlab {
    fn add_findings(&mut self, host: Option<&str>, findings: &Findings, _: &mut dyn Write) -> io::Result<()> {
        self.issues.extend(findings.iter().map(|finding| Issue::of(self.annotator.annotate(host, finding))));
        Ok(())
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        self.issues.extend(unseen_lines(summary).map(Issue::of_unseen));
        json_writer::document(out, &self.issues)
    }
}

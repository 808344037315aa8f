//! The formats that CI systems read: SARIF, JUnit, GitHub's annotations and GitLab's code quality.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde_json::{Value, json};

use super::{Report, json};
use crate::audit::{HostReport, Summary};
use crate::finding::{Finding, Severity};
use crate::rules;
use crate::sys::read;
use crate::text::printable;

#[derive(Clone, Copy)]
pub enum System {
    Sarif,
    Junit,
    Github,
    Gitlab,
}

pub struct Ci {
    system: System,
    /// The working directory, which CI systems count paths from.
    root: PathBuf,
    /// Each with its host, if it has one, at the start of its message.
    findings: Vec<Finding>,
}

impl Ci {
    pub fn new(system: System) -> Self {
        Self { system, root: std::env::current_dir().unwrap_or_default(), findings: Vec::new() }
    }

    /// The same from run to run while lines move, and different for each finding.
    fn fingerprinted(&self) -> impl Iterator<Item = (&Finding, String)> {
        let mut seen: HashMap<String, usize> = HashMap::new();
        self.findings.iter().map(move |finding| {
            let identity = format!("{}\0{}\0{:?}", finding.rule, finding.path, finding.key);
            let occurrence = *seen.entry(identity.clone()).and_modify(|count| *count += 1).or_default();
            (finding, read::sha256(format!("{identity}\0{occurrence}").as_bytes()))
        })
    }

    fn sarif(&self, unseen: &[String]) -> Value {
        let rule = |rule: &rules::Rule| {
            json!({
                "id": rule.name,
                "shortDescription": {"text": rule.what},
                "help": {"text": format!("Why it matters: {}. {}", rule.why, rule.remedy)},
                "defaultConfiguration": {"level": rule.severity},
            })
        };
        let result = |(finding, fingerprint): (&Finding, String)| {
            let (line, column) = finding.position.unwrap_or((1, 1));
            // Unescaped brackets would make a link of users' text.
            let text = told(finding).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
            let place = json!({"artifactLocation": {"uri": uri(&finding.path)}, "region": {"startLine": line, "startColumn": column}});
            json!({
                "ruleId": finding.rule,
                "level": finding.severity,
                "message": {"text": text},
                "locations": [{"physicalLocation": place}],
                "partialFingerprints": {"factsd/v1": fingerprint},
            })
        };
        let notices: Value =
            unseen.iter().map(|cause| json!({"level": "error", "message": {"text": cause}})).collect();
        let driver = json!({"name": "factsd", "version": env!("CARGO_PKG_VERSION"), "rules": rules::all().map(rule).collect::<Value>()});
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": driver},
                "invocations": [{"executionSuccessful": unseen.is_empty(), "toolExecutionNotifications": notices}],
                "columnKind": "unicodeCodePoints",
                "results": self.fingerprinted().map(result).collect::<Value>(),
            }],
        })
    }

    fn gitlab(&self, unseen: &[String]) -> Value {
        let issue = |rule: &str,
                     description: &str,
                     fingerprint: String,
                     severity: &str,
                     path: &str,
                     line: usize| {
            let location = json!({"path": path, "lines": {"begin": line}});
            json!({"description": description, "check_name": rule, "fingerprint": fingerprint, "severity": severity, "location": location})
        };
        let found = self.fingerprinted().map(|(finding, fingerprint)| {
            let severity = ["info", "minor", "major"][finding.severity as usize];
            issue(
                finding.rule,
                &told(finding),
                fingerprint,
                severity,
                &finding.path,
                finding.position.map_or(1, |(line, _)| line),
            )
        });
        found
            .chain(
                unseen
                    .iter()
                    .map(|cause| issue("unknown", cause, read::sha256(cause.as_bytes()), "major", ".", 1)),
            )
            .collect()
    }

    fn junit(&self, unseen: &[String]) -> quick_junit::Report {
        let failing = |name: String, kind, message: &str| {
            let mut status = TestCaseStatus::non_success(kind);
            status.set_message(message).set_description(message);
            TestCase::new(name, status)
        };
        let mut suite = TestSuite::new("factsd");
        for finding in &self.findings {
            let line = finding.position.map(|(line, column)| format!(":{line}:{column}")).unwrap_or_default();
            let name = format!("{} {}{line}", finding.rule, printable(&finding.path));
            let mut case = match finding.severity {
                Severity::Note => TestCase::new(name, TestCaseStatus::success()),
                _ => failing(name, NonSuccessKind::Failure, &told(finding)),
            };
            case.set_classname(finding.rule).set_system_out(told(finding));
            suite.add_test_case(case);
        }
        suite.add_test_cases(
            unseen.iter().map(|cause| failing(format!("unknown: {cause}"), NonSuccessKind::Error, cause)),
        );
        // Some servers take a report with no test for a broken one.
        if suite.test_cases.is_empty() {
            suite.add_test_case(TestCase::new("no findings", TestCaseStatus::success()));
        }
        let mut report = quick_junit::Report::new("factsd");
        report.add_test_suite(suite);
        report
    }

    fn github(&self, unseen: &[String], out: &mut dyn Write) -> io::Result<()> {
        // The runner also obeys `##[...]` anywhere in a line.
        let data = |text: &str| printable(text).replace('%', "%25").replace("##[", "## [");
        for finding in &self.findings {
            let level = ["notice", "warning", "error"][finding.severity as usize];
            let file = data(&finding.path).replace(':', "%3A").replace(',', "%2C");
            let place = finding
                .position
                .map(|(line, column)| format!(",line={line},col={column}"))
                .unwrap_or_default();
            writeln!(out, "::{level} file={file}{place},title={}::{}", finding.rule, data(&told(finding)))?;
        }
        unseen.iter().try_for_each(|cause| writeln!(out, "::error title=unknown::{}", data(cause)))
    }
}

fn told(finding: &Finding) -> String {
    printable(&format!("{}. Help: {}", finding.message, finding.help)).into()
}

fn uri(path: &str) -> String {
    let encoded = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            char::from(byte).into()
        } else {
            format!("%{byte:02X}")
        }
    };

    format!(
        "{}{}",
        if path.starts_with('/') { "file://" } else { "" },
        path.bytes().map(encoded).collect::<String>()
    )
}

impl Report for Ci {
    fn add(&mut self, report: &HostReport, _: &mut dyn Write) -> io::Result<()> {
        let host = report.host.as_ref().map(|host| format!("{host}: ")).unwrap_or_default();
        self.findings.extend(report.findings.iter().map(|finding| {
            let path = Path::new(&finding.path);
            let path = path.strip_prefix(&self.root).unwrap_or(path).display().to_string();
            Finding { message: format!("{host}{}", finding.message), path, ..finding.clone() }
        }));
        Ok(())
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        let unseen: Vec<String> =
            summary.unseen.iter().map(|unseen| printable(&unseen.to_string()).into()).collect();
        match self.system {
            System::Sarif => json::document(out, &self.sarif(&unseen)),
            System::Gitlab => json::document(out, &self.gitlab(&unseen)),
            System::Junit => self.junit(&unseen).serialize(out).map_err(io::Error::other),
            System::Github => self.github(&unseen, out),
        }
    }
}

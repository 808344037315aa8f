//! JUnit's XML, with a test case for each finding.

use std::io::{self, Write};

use quick_xml::se::{QuoteLevel, Serializer};
use serde::Serialize;

use super::annotation::{Annotation, Annotator, unseen_lines};
use super::findings::Report;
use super::judged_by;
use crate::audit::summary::Summary;
use crate::parse::text::printable;
use crate::policy::rule_name::Severity;
use crate::rules::settled::Findings;

#[derive(Default)]
pub struct Junit {
    annotator: Annotator,
    cases: Vec<Case>,
}

#[derive(Serialize)]
#[serde(rename = "testsuites")]
struct Suites<'a> {
    #[serde(rename = "@name")]
    name: &'static str,
    #[serde(rename = "@tests")]
    tests: usize,
    #[serde(rename = "@skipped")]
    skipped: usize,
    #[serde(rename = "@failures")]
    failures: usize,
    #[serde(rename = "@errors")]
    errors: usize,
    testsuite: Suite<'a>,
}

#[derive(Serialize)]
struct Suite<'a> {
    #[serde(rename = "@name")]
    name: &'static str,
    #[serde(rename = "@tests")]
    tests: usize,
    #[serde(rename = "@skipped")]
    skipped: usize,
    #[serde(rename = "@errors")]
    errors: usize,
    #[serde(rename = "@failures")]
    failures: usize,
    testcase: &'a [Case],
    /// What it was judged by.
    #[serde(rename = "system-out")]
    output: String,
}

#[derive(Default, Serialize)]
struct Case {
    #[serde(rename = "@name")]
    name: String,
    #[serde(rename = "@classname", skip_serializing_if = "Option::is_none")]
    class: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<Message>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Message>,
    #[serde(rename = "system-out", skip_serializing_if = "Option::is_none")]
    output: Option<String>,
}

/// Some servers show the attribute, and others the text.
#[derive(Serialize)]
struct Message {
    #[serde(rename = "@message")]
    attribute: String,
    #[serde(rename = "$text")]
    text: String,
}

impl Message {
    fn new(text: &str) -> Self {
        Self { attribute: text.into(), text: text.into() }
    }
}

impl Case {
    fn of(annotation: Annotation) -> Self {
        let place = annotation.position.map(|(line, column)| format!(":{line}:{column}")).unwrap_or_default();
        Self {
            name: format!("{} {}{place}", annotation.rule, printable(&annotation.path)),
            class: Some(annotation.rule.as_str()),
            failure: (annotation.severity > Severity::Note).then(|| Message::new(&annotation.text)),
            error: None,
            output: Some(annotation.text),
        }
    }

    fn of_unseen(cause: String) -> Self {
        Self { name: format!("unknown: {cause}"), error: Some(Message::new(&cause)), ..Self::default() }
    }
}

impl Report for Junit {
    fn add_findings(&mut self, host: Option<&str>, findings: &Findings, _: &mut dyn Write) -> io::Result<()> {
        self.cases.extend(findings.iter().map(|finding| Case::of(self.annotator.annotate(host, finding))));
        Ok(())
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        self.cases.extend(unseen_lines(summary).map(Case::of_unseen));
        // Some servers take a report with no test for a broken one.
        if self.cases.is_empty() {
            self.cases.push(Case { name: "no findings".into(), ..Case::default() });
        }
        let (name, tests, skipped) = ("factsd", self.cases.len(), 0);
        let failures = self.cases.iter().filter(|case| case.failure.is_some()).count();
        let errors = self.cases.iter().filter(|case| case.error.is_some()).count();
        let judged_by: Vec<String> =
            judged_by::lines(&summary.judged_by).iter().map(|line| printable(line).into()).collect();
        let testsuite = Suite {
            name,
            tests,
            skipped,
            errors,
            failures,
            testcase: &self.cases,
            output: judged_by.join("\n"),
        };

        let mut xml = String::new();
        let mut serializer = Serializer::new(&mut xml);
        serializer.indent(' ', 4).set_quote_level(QuoteLevel::Full);
        Suites { name, tests, skipped, failures, errors, testsuite }
            .serialize(serializer)
            .map_err(io::Error::other)?;
        writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{xml}")
    }
}

//! A finding as CI systems show it: a line of text at a place in the checkout.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::audit::summary::Summary;
use crate::parse::hash;
use crate::parse::text::printable;
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::finding::Finding;

pub struct Annotation {
    pub rule: RuleName,
    pub severity: Severity,
    /// From the working directory, which CI systems count paths from.
    pub path: String,
    pub position: Option<(usize, usize)>,
    pub end: Option<(usize, usize)>,
    pub text: String,
    /// The same from run to run while lines move, and different for each finding.
    pub fingerprint: String,
}

pub struct Annotator {
    root: PathBuf,
    occurrences: HashMap<String, usize>,
}

impl Default for Annotator {
    fn default() -> Self {
        Self { root: std::env::current_dir().unwrap_or_default(), occurrences: HashMap::new() }
    }
}

impl Annotator {
    pub fn annotate(&mut self, host: Option<&str>, finding: &Finding) -> Annotation {
        let path = Path::new(&finding.path);
        let path = path.strip_prefix(&self.root).unwrap_or(path).display().to_string();
        let host = host.map(|host| format!("{host}: ")).unwrap_or_default();
        Annotation {
            rule: finding.rule,
            severity: finding.severity,
            position: finding.position,
            end: finding.end,
            text: printable(&format!("{host}{}. Help: {}", finding.message, finding.help)).into(),
            fingerprint: self.fingerprint(finding, &path),
            path,
        }
    }

    fn fingerprint(&mut self, finding: &Finding, path: &str) -> String {
        let identity = format!("{}\0{path}\0{:?}", finding.rule, finding.key);
        let occurrence = self.occurrences.entry(identity.clone()).or_default();
        let fingerprint = hash::sha256(format!("{identity}\0{occurrence}").as_bytes());
        *occurrence += 1;
        fingerprint
    }
}

/// A line for each thing that could not be looked at.
pub fn unseen_lines(summary: &Summary) -> impl Iterator<Item = String> {
    summary.unknown.iter().map(|unseen| printable(&unseen.to_string()).into())
}

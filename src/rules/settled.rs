//! The one step at which a policy changes findings. It never changes a verdict.

use std::ops::Deref;

use jiff::Timestamp;

use super::finding::Finding;
use crate::policy::settings::Policy;

/// Findings with the policy's severities and ignores applied. Reports take no others, and there is no
/// other way to make these.
#[derive(Default)]
pub struct Findings {
    list: Vec<Finding>,
    /// The identity of the ignore that hid each hidden finding.
    ignored: Vec<String>,
}

impl Findings {
    /// `host` is None for the files of a repository or of the policy.
    pub fn settle(found: Vec<Finding>, host: Option<&str>, policy: &Policy, now: Timestamp) -> Self {
        let mut settled = Self { list: Vec::with_capacity(found.len()), ignored: Vec::new() };
        for finding in found {
            let ignore = policy.ignore.iter().find(|ignore| {
                !ignore.has_expired(now)
                    && ignore.matches(
                        finding.rule,
                        host.unwrap_or_default(),
                        &finding.path,
                        finding.key.as_deref(),
                    )
            });
            if let Some(ignore) = ignore {
                settled.ignored.push(ignore.identity.clone());
                continue;
            }
            match policy.severity.iter().find(|(rule, _)| *rule == finding.rule) {
                None => settled.list.push(finding),
                Some((_, Some(severity))) => settled.list.push(Finding { severity: *severity, ..finding }),
                // The rule is turned off.
                Some((_, None)) => {}
            }
        }
        settled
    }

    pub fn ignored(&self) -> &[String] {
        &self.ignored
    }

    pub fn append(&mut self, mut other: Self) {
        self.list.append(&mut other.list);
        self.ignored.append(&mut other.ignored);
    }

    pub fn retain(&mut self, keep: impl FnMut(&Finding) -> bool) {
        self.list.retain(keep);
    }
}

impl Deref for Findings {
    type Target = [Finding];

    fn deref(&self) -> &[Finding] {
        &self.list
    }
}

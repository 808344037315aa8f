//! The findings that a repository already had, so that only new ones fail its CI.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use crate::parse::encoding;
use crate::policy::rule_name::RuleName;
use crate::rules::finding::Finding;
use crate::sys::{atomic, read};

const VERSION: u32 = 1;

/// A freeze that has run out is never old news.
const NEVER_HIDDEN: [RuleName; 7] = [
    RuleName::ExpiredFreeze,
    RuleName::StaleFreeze,
    RuleName::InvalidExpiry,
    RuleName::TicketClosed,
    RuleName::TicketUnapproved,
    RuleName::ExpiredIgnore,
    RuleName::UnusedIgnore,
];

/// With no line, so that editing a file does not bring its findings back.
#[derive(Clone, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
struct Identity {
    /// From the baseline's own directory.
    path: String,
    rule: String,
    key: Option<String>,
    /// For a finding about a freeze. An entry without it stands for any ticket's.
    #[serde(skip_serializing_if = "Option::is_none")]
    ticket: Option<String>,
}

#[derive(Deserialize, Serialize)]
struct Known {
    #[serde(flatten)]
    identity: Identity,
    count: usize,
}

#[derive(Deserialize, Serialize)]
struct Stored {
    factsd_baseline: u32,
    findings: Vec<Known>,
}

pub struct Baseline {
    pub path: PathBuf,
    counts: BTreeMap<Identity, usize>,
}

impl Baseline {
    pub fn open(path: &Path) -> Result<Self> {
        let stored: Stored = serde_json::from_str(&encoding::decode(&read::named(path)?))
            .with_context(|| format!("{} is not a baseline", path.display()))?;
        if stored.factsd_baseline > VERSION {
            bail!(
                "{} is a baseline of format {}, which needs a newer factsd",
                path.display(),
                stored.factsd_baseline
            );
        }
        Ok(Self {
            path: path.into(),
            counts: stored.findings.into_iter().map(|known| (known.identity, known.count)).collect(),
        })
    }

    pub fn write(path: &Path, findings: &[Finding]) -> Result<Self> {
        let mut baseline = Self { path: path.into(), counts: BTreeMap::new() };
        for finding in findings.iter().filter(|finding| !NEVER_HIDDEN.contains(&finding.rule)) {
            *baseline.counts.entry(baseline.identity(finding)).or_default() += 1;
        }
        let findings = baseline
            .counts
            .iter()
            .map(|(identity, count)| Known { identity: identity.clone(), count: *count })
            .collect();
        let text = serde_json::to_string_pretty(&Stored { factsd_baseline: VERSION, findings })? + "\n";
        atomic::write(path, text.as_bytes(), 0o644)?;
        Ok(baseline)
    }

    fn identity(&self, finding: &Finding) -> Identity {
        let real_directory = |file: &Path| {
            let directory = atomic::directory_of(file);
            directory.canonicalize().unwrap_or_else(|_| directory.into())
        };
        let file = Path::new(&finding.path);
        let file = real_directory(file).join(file.file_name().unwrap_or_default());
        let path = match file.strip_prefix(real_directory(&self.path)) {
            Ok(inner) => inner.display().to_string(),
            Err(_) => finding.path.clone(),
        };
        Identity {
            path,
            rule: finding.rule.to_string(),
            key: finding.key.clone(),
            ticket: finding.ticket.clone(),
        }
    }

    /// Whether the finding is a known one. Each entry hides only as many as it counts.
    pub fn hides(&mut self, finding: &Finding) -> bool {
        let mut identity = self.identity(finding);
        if !self.counts.contains_key(&identity) {
            identity.ticket = None;
        }
        match self.counts.get_mut(&identity) {
            Some(left) if *left > 0 && !NEVER_HIDDEN.contains(&finding.rule) => {
                *left -= 1;
                true
            }
            _ => false,
        }
    }

    /// How many entries hid nothing.
    pub fn unused(&self) -> usize {
        self.counts.values().sum()
    }
}

//! The findings that a repository already had, so that only new ones fail its CI.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use crate::finding::Finding;
use crate::parse::encoding;
use crate::sys::{atomic, read};

const VERSION: u32 = 1;

/// A freeze that has run out is never old news.
const NEVER_HIDDEN: [&str; 6] =
    ["expired-freeze", "stale-freeze", "invalid-expiry", "ticket-closed", "expired-ignore", "unused-ignore"];

/// With no line, so that editing a file does not bring its findings back.
#[derive(Clone, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
struct Identity {
    /// From the baseline's own directory.
    path: String,
    rule: String,
    key: Option<String>,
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
        let stored: Stored = serde_json::from_str(&encoding::decode(read::named(path)?))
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
        atomic::write(
            path,
            (serde_json::to_string_pretty(&Stored { factsd_baseline: VERSION, findings })? + "\n").as_bytes(),
            0o644,
        )?;
        Ok(baseline)
    }

    fn identity(&self, finding: &Finding) -> Identity {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
        let file = Path::new(&finding.path);
        let (file, home) = (
            real(atomic::directory_of(file)).join(file.file_name().unwrap_or_default()),
            real(atomic::directory_of(&self.path)),
        );
        let path = file
            .strip_prefix(&home)
            .map_or_else(|_| finding.path.clone(), |inner| inner.display().to_string());
        Identity { path, rule: finding.rule.into(), key: finding.key.clone() }
    }

    /// Removes the known findings, and returns how many that was.
    pub fn hide(&mut self, findings: &mut Vec<Finding>) -> usize {
        let before = findings.len();
        findings.retain(|finding| {
            let identity = self.identity(finding);
            let left = self
                .counts
                .get_mut(&identity)
                .filter(|left| **left > 0 && !NEVER_HIDDEN.contains(&finding.rule));
            left.map(|left| *left -= 1).is_none()
        });
        before - findings.len()
    }

    /// How many entries hid nothing.
    pub fn unused(&self) -> usize {
        self.counts.values().sum()
    }
}

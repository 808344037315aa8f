//! The survey file: a header, the roster, then one line for each host. See `docs/formats.md`.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};
use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::index::Index;
use crate::facts::evidence::Evidence;
use crate::facts::interpret::interpret;
use crate::facts::snapshot::{Origin, TrueSince};
use crate::freeze::recognise::inventory::Variables;
use crate::policy::level::Scope;
use crate::sources::host::{Host, NotSeen};
use crate::sys::read;

/// Format 2 adds the inventory's freezes, which a reader of format 1 would take for none.
pub const VERSION: u32 = 2;
const BOM: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Deserialize, Serialize)]
pub struct Header {
    pub factsd_survey: u32,
    pub started: Timestamp,
    pub hosts: usize,
    pub inventory: String,
    /// Whether it covers only part of its inventory.
    pub limited: bool,
    /// The survey whose history this one carries on.
    pub previous: Option<String>,
    /// Of that survey's whole file.
    pub previous_sha256: Option<String>,
}

#[derive(Default, Deserialize, Serialize)]
pub struct Roster {
    pub roster: Vec<CompactString>,
    /// Known from earlier surveys, and not targeted by this one.
    pub left_out: Vec<CompactString>,
}

#[derive(Clone, Copy, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Seen,
    Unreachable,
    #[default]
    Failed,
    LeftOut,
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Record {
    pub host: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    pub groups: Vec<String>,
    #[serde(default, skip_serializing_if = "Scope::is_empty")]
    pub scope: Scope,
    /// The inventory's variables that can declare a freeze.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variables: Option<serde_json::Value>,
    pub observed: Option<Timestamp>,
    /// For a host that was not seen: no survey from this time on has seen it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unseen_since: Option<Timestamp>,
    /// Whether it stands in for a line that is damaged or missing.
    #[serde(skip)]
    pub is_lost: bool,
    /// For a host that was left out: the inventory that it was last in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inventory: Option<String>,
    #[serde(default, skip_serializing_if = "TrueSince::is_empty")]
    pub true_since: TrueSince,
    /// The ticket under each of those keys that a thaw can move to another freeze.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub true_under: BTreeMap<String, String>,
    /// The directories in which those keys were last seen.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub true_in: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
}

impl Record {
    /// None for a line that is damaged.
    pub fn read(line: &[u8]) -> Option<Self> {
        serde_json::from_str(str::from_utf8(line).ok()?).ok()
    }

    pub fn lost(host: String, status: Status, survey: &Survey) -> Self {
        let cause = format!("its line in {} is damaged or missing", survey.path.display());
        Self { host, status, cause: Some(cause), is_lost: true, ..Self::default() }
    }

    /// Whether it stands for the hosts whose names were lost with the roster.
    pub fn is_nameless(&self) -> bool {
        self.is_lost && self.host.starts_with('(')
    }
    pub fn into_host(self) -> Host {
        let cause = self.cause.unwrap_or_else(|| "no evidence was recorded".into());
        let snapshot = match (self.status, self.evidence) {
            (Status::Seen, Some(evidence)) => {
                let mut snapshot = interpret(evidence, Origin::Survey);
                snapshot.true_since = self.true_since;
                snapshot.observed = self.observed;
                Ok(snapshot)
            }
            (Status::Unreachable, _) => Err(NotSeen::Unreachable(cause)),
            (Status::LeftOut, _) => Err(NotSeen::LeftOut),
            _ => Err(NotSeen::Failed(cause)),
        };
        let variables = self.variables.map(|asked| Variables::Asked(asked.into()));
        Host {
            name: self.host,
            groups: self.groups,
            scope: self.scope,
            variables,
            observed: self.observed,
            unseen_since: self.unseen_since,
            snapshot,
        }
    }
}

pub struct Survey {
    pub path: PathBuf,
    pub header: Header,
    /// Built when a single host's record is first asked for.
    pub(super) index: OnceLock<Result<Index, String>>,
}

fn first_line(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut line = Vec::new();
    BufReader::with_capacity(1024, read::open(path)?.take(1 << 20)).read_until(b'\n', &mut line)?;
    Ok(line.strip_prefix(BOM).unwrap_or(&line).into())
}

impl Survey {
    pub fn recognises(path: &Path) -> bool {
        first_line(path).is_ok_and(|line| String::from_utf8_lossy(&line).contains("\"factsd_survey\""))
    }

    pub fn open(path: &Path) -> Result<Self> {
        let line = first_line(path).with_context(|| format!("cannot read {}", path.display()))?;
        let damaged = || format!("{}:1: not the header of a survey", path.display());
        let header: serde_json::Value = serde_json::from_slice(&line).with_context(damaged)?;
        if let Some(version) = header["factsd_survey"].as_u64().filter(|version| *version > VERSION.into()) {
            bail!("{} is a survey of format {version}, which needs a newer factsd", path.display());
        }
        let header = serde_json::from_value(header).with_context(damaged)?;
        Ok(Self { path: path.into(), header, index: OnceLock::new() })
    }

    pub fn note_on_format<'a>(mut surveys: impl Iterator<Item = &'a Self>) -> Option<String> {
        let note = "a survey of format 1 does not record the freezes in the inventory's variables";
        surveys.any(|survey| survey.header.factsd_survey == 1).then(|| note.into())
    }

    /// Fails for a line that starts another survey. Which of a host's two records counted would be chance.
    pub(super) fn refuse_second_header(&self, line: &[u8]) -> Result<()> {
        if memchr::memmem::find(line, b"\"factsd_survey\"").is_some() {
            bail!(
                "{} holds more than one survey; keep each as a file, and name their folder",
                self.path.display()
            );
        }
        Ok(())
    }
}

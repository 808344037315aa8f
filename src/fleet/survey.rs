//! The survey file: a header, the roster, then one line for each host. See `docs/formats.md`.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use compact_str::CompactString;
use indexmap::IndexSet;
use jiff::Timestamp;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{BATCH, Judge};
use crate::collect;
use crate::evidence::Evidence;
use crate::host::Host;
use crate::policy::hierarchy::Scope;
use crate::snapshot::{Origin, TrueSince};
use crate::sys::read;

pub const VERSION: u32 = 1;
const BOM: &[u8] = b"\xef\xbb\xbf";

#[derive(Deserialize, Serialize)]
pub struct Header {
    pub factsd_survey: u32,
    pub started: Timestamp,
    pub hosts: usize,
    pub inventory: String,
    /// Whether it covers only part of its inventory.
    pub limited: bool,
    /// The survey whose history this one carries on.
    pub previous: Option<String>,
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
    pub observed: Option<Timestamp>,
    /// For a host that was left out: the inventory that it was last in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inventory: Option<String>,
    #[serde(default, skip_serializing_if = "TrueSince::is_empty")]
    pub true_since: TrueSince,
    /// The directories in which those keys were last seen.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub true_in: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
}

impl Record {
    pub fn into_host(self) -> Host {
        let cause = self.cause.unwrap_or_else(|| "no evidence was recorded".into());
        let snapshot = match (self.status, self.evidence) {
            (Status::Seen, Some(evidence)) => {
                let mut snapshot = collect::interpret(evidence, Origin::Survey);
                (snapshot.true_since, snapshot.observed) = (self.true_since, self.observed);
                Ok(snapshot)
            }
            (Status::Unreachable, _) => Err(format!("unreachable: {cause}")),
            (Status::LeftOut, _) => Err("the newest survey left it out".into()),
            _ => Err(cause),
        };
        Host { name: self.host, groups: self.groups, scope: self.scope, observed: self.observed, snapshot }
    }
}

pub struct Survey {
    pub path: PathBuf,
    pub header: Header,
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
        Ok(Self { path: path.into(), header: serde_json::from_value(header).with_context(damaged)? })
    }

    /// The hosts that it targeted.
    pub fn hosts<T: Send>(&self, judge: Judge<T>, take: &mut dyn FnMut(T) -> Result<()>) -> Result<()> {
        let targeted = |record: Record| (record.status != Status::LeftOut).then(|| judge(record.into_host()));
        self.records(&targeted, &mut |judged| judged.map_or(Ok(()), &mut *take))
    }

    /// One record for each host of the roster. A host whose line is damaged or missing has failed.
    pub fn records<T: Send>(
        &self,
        map: &(dyn Fn(Record) -> T + Sync),
        take: &mut dyn FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let unreadable = || format!("cannot read {}", self.path.display());
        let mut reader = BufReader::with_capacity(1 << 18, File::open(&self.path).with_context(unreadable)?);
        let mut line = Vec::new();
        reader
            .skip_until(b'\n')
            .and_then(|_| reader.read_until(b'\n', &mut line))
            .with_context(unreadable)?;
        let Roster { roster, left_out } = serde_json::from_slice(&line).unwrap_or_default();
        let targeted = roster.len();
        let mut expected: IndexSet<CompactString> = roster.into_iter().chain(left_out).collect();
        let mut found = vec![false; expected.len()];
        let (mut strays, mut total) = (Vec::new(), 0);

        let mut batch = Lines::read(&mut reader, Lines::default()).with_context(unreadable)?;
        let mut spare = Lines::default();
        while !batch.ends.is_empty() {
            let parse = |index| {
                let record: Record = serde_json::from_str(str::from_utf8(batch.line(index)).ok()?).ok()?;
                Some((CompactString::from(&record.host), record.status, map(record)))
            };
            let (next, mapped): (_, Vec<_>) = rayon::join(
                || Lines::read(&mut reader, spare),
                || (0..batch.ends.len()).into_par_iter().map(parse).collect(),
            );
            for (name, status, item) in mapped.into_iter().flatten() {
                // With the roster lost, the lines have to speak for themselves.
                if targeted == 0 && expected.insert(name.clone()) {
                    found.push(false);
                }
                match expected.get_index_of(&name) {
                    Some(index) if !std::mem::replace(&mut found[index], true) => take(item)?,
                    Some(_) => continue,
                    None => strays.push(item),
                }
                total += usize::from(status != Status::LeftOut);
            }
            spare = std::mem::replace(&mut batch, next.with_context(unreadable)?);
        }
        // A line under a name that is not on the roster is the damaged line of a missing host, if one is.
        if found.iter().all(|found| *found) {
            strays.into_iter().try_for_each(&mut *take)?;
        }
        let cause = Some(format!("its line in {} is damaged or missing", self.path.display()));
        let lost = expected.iter().zip(found).enumerate().filter(|(_, (_, found))| !found);
        let lost = lost.map(|(index, (name, _))| {
            (name.to_string(), if index < targeted { Status::Failed } else { Status::LeftOut })
        });
        let nameless = (total..self.header.hosts).filter(|_| targeted == 0).take(1);
        let nameless = nameless.map(|_| (format!("({} unnamed)", self.header.hosts - total), Status::Failed));
        lost.chain(nameless).try_for_each(|(host, status)| {
            take(map(Record { host, status, cause: cause.clone(), ..Record::default() }))
        })
    }
}

#[derive(Default)]
struct Lines {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Lines {
    fn read(reader: &mut impl BufRead, mut into: Self) -> std::io::Result<Self> {
        into.bytes.clear();
        into.ends.clear();
        while into.ends.len() < BATCH
            && into.bytes.len() < 16 << 20
            && reader.read_until(b'\n', &mut into.bytes)? > 0
        {
            into.ends.push(into.bytes.len());
        }
        Ok(into)
    }

    fn line(&self, index: usize) -> &[u8] {
        &self.bytes[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }
}

//! The directory in which the survey's action plugin leaves the list of hosts, and each host's answer.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use serde::Deserialize;

use super::format::{Header, Record, Status, TIME_IN_NAME, VERSION};
use crate::facts::evidence::Evidence;
use crate::module::host_copy::masked_variables;
use crate::packages::state::PatchState;
use crate::parse::{hash, secret, time};
use crate::policy::level::Scope;
use crate::sys::read;

/// What the play set out to survey.
#[derive(Deserialize)]
pub struct Spool {
    #[serde(skip)]
    path: PathBuf,
    started: f64,
    pub hosts: Vec<String>,
    groups: BTreeMap<String, Vec<String>>,
    inventory: Vec<PathBuf>,
    slice: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Answer {
    observed: Option<f64>,
    scope: Scope,
    variables: Option<serde_json::Value>,
    evidence: Option<Evidence>,
    packages: Option<Box<PatchState>>,
    cause: Option<String>,
    unreachable: bool,
}

pub fn answers_in(path: &Path) -> usize {
    let entries = std::fs::read_dir(path).into_iter().flatten().flatten();
    entries.filter(|entry| entry.path().extension().is_some_and(|ending| ending == "host")).count()
}

impl Spool {
    /// It fails until the play has listed its hosts.
    pub fn open(path: &Path) -> Result<Self> {
        let listed = read::named(&path.join("roster.json")).context("the survey has no list of hosts")?;
        Ok(Self { path: path.into(), ..serde_json::from_slice(&listed)? })
    }

    pub fn is_finished(&self) -> bool {
        self.path.join("finished").exists()
    }

    /// It follows no other survey yet.
    pub fn header(&self) -> Result<Header> {
        let Ok(finished) = std::fs::read_to_string(self.path.join("finished")) else {
            bail!("the survey did not finish, so nothing is written");
        };
        let instant = |seconds: f64| Timestamp::from_millisecond((seconds * 1000.0) as i64);
        let targeted: HashSet<&String> = self.hosts.iter().collect();
        // The same inventory is checked out in other places, as by each job of a CI.
        let here = std::env::current_dir().unwrap_or_default();
        let inventory =
            self.inventory.iter().map(|path| path.strip_prefix(&here).unwrap_or(path).to_string_lossy());
        Ok(Header {
            factsd_survey: VERSION,
            started: instant(self.started)?,
            finished: Some(instant(finished.parse().unwrap_or(self.started))?),
            hosts: self.hosts.len(),
            inventory: inventory.collect::<Vec<_>>().join(","),
            limited: self.slice
                || self.groups.get("all").into_iter().flatten().any(|host| !targeted.contains(host)),
            previous: None,
            previous_sha256: None,
            also_follows: BTreeMap::new(),
            carried_under: None,
        })
    }

    pub fn file_name(&self, header: &Header) -> String {
        // The hash keeps the names of slices that start together apart.
        let tag = hash::sha256(
            format!("{:?} {:?} {}", header.previous_sha256, self.hosts, self.path.display()).as_bytes(),
        );
        format!("{}-{}.jsonl", header.started.strftime(TIME_IN_NAME), &tag[..6])
    }

    /// One for each host, read as it is asked for.
    pub fn records(&self) -> impl Iterator<Item = Record> {
        let mut groups: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for (group, members) in self.groups.iter().filter(|(group, _)| *group != "all") {
            members.iter().for_each(|host| groups.entry(host).or_default().push(group.clone()));
        }
        self.hosts.iter().map(move |host| self.record(host, groups.remove(host.as_str()).unwrap_or_default()))
    }

    fn record(&self, host: &str, groups: Vec<String>) -> Record {
        let failed = |cause: String| Answer { cause: Some(cause), ..Answer::default() };
        let answer = match std::fs::read(self.path.join(hash::sha256(host.as_bytes()) + ".host")) {
            Ok(bytes) => serde_json::from_slice(&bytes)
                .unwrap_or_else(|error| failed(format!("its answer cannot be read: {error}"))),
            Err(_) => {
                failed("Ansible failed before it could connect; survey it with `-- -v` to see why".into())
            }
        };
        let status = match (&answer.evidence, answer.unreachable) {
            (Some(_), _) => Status::Seen,
            (None, true) => Status::Unreachable,
            (None, false) => Status::Failed,
        };
        let cause = answer.cause.as_deref().unwrap_or("it gave no evidence");
        Record {
            host: host.into(),
            status,
            cause: (status != Status::Seen).then(|| secret::masked_prose(cause).into()),
            groups,
            scope: answer.scope,
            variables: answer.variables.map(|variables| masked_variables(variables.into()).into()),
            observed: answer.observed.map(|second| time::from_second(second as i64)),
            evidence: answer.evidence,
            packages: answer.packages,
            ..Record::default()
        }
    }
}

//! Turns what the survey's action plugin left in a spool directory into a survey file.

use std::collections::{BTreeMap, HashSet};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::as_of::AsOf;
use super::format::{Header, Record, Roster, Status, Survey, VERSION};
use super::memory::Memory;
use super::series::Series;
use crate::facts::evidence::{Directory, Evidence};
use crate::module::host_copy::masked_variables;
use crate::parse::text::{count, shell_word};
use crate::parse::time;
use crate::parse::{hash, secret};
use crate::policy::level::Scope;
use crate::sys::{atomic, clock, read};

const GITIGNORE: &str = "# Surveys describe every host, so they stay out of the repository.\n*\n";

/// What the play set out to survey.
#[derive(Deserialize)]
struct Plan {
    started: f64,
    hosts: Vec<String>,
    groups: BTreeMap<String, Vec<String>>,
    inventory: Vec<String>,
    slice: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spooled {
    observed: Option<f64>,
    scope: Scope,
    variables: Option<serde_json::Value>,
    evidence: Option<Evidence>,
    cause: Option<String>,
    unreachable: bool,
}

#[derive(Default, Serialize)]
pub struct Written {
    pub path: PathBuf,
    pub seen: usize,
    /// Each host that was not seen, with the cause.
    pub unknown: Vec<(String, String)>,
    #[serde(skip)]
    has_facts: bool,
}

impl Written {
    pub fn outcome(&self) -> String {
        let (seen, unknown) = (self.seen, self.unknown.len());
        let warning = if self.has_facts || seen == 0 { "" } else { ", but none has any facts" };
        let hosts = count(seen + unknown, "host");
        format!("Surveyed {hosts} ({seen} seen, {unknown} unknown) into {}{warning}", self.path.display())
    }

    pub fn next_step(&self) -> String {
        format!("Next: factsd audit {}", shell_word(&atomic::directory_of(&self.path).to_string_lossy()))
    }

    fn count(&mut self, record: &Record) {
        let evidence = record.evidence.as_ref();
        self.has_facts |= evidence.is_some_and(|evidence| !evidence.files.is_empty());
        let unlisted = || evidence?.directories.iter().find_map(Directory::problem);
        match record.cause.clone().or_else(unlisted) {
            Some(cause) => self.unknown.push((record.host.clone(), cause)),
            None => self.seen += 1,
        }
    }
}

impl Plan {
    fn header(&self, targeted: &HashSet<&str>, previous: Option<&Survey>) -> Result<Header> {
        let mut whole_inventory = self.groups.get("all").into_iter().flatten();
        Ok(Header {
            factsd_survey: VERSION,
            started: Timestamp::from_millisecond((self.started * 1000.0) as i64)?,
            hosts: self.hosts.len(),
            inventory: self.inventory.join(","),
            limited: self.slice || whole_inventory.any(|host| !targeted.contains(host.as_str())),
            previous: previous
                .and_then(|survey| survey.path.file_name())
                .map(|name| name.to_string_lossy().into()),
            previous_sha256: previous.map(|survey| read::sha256_of(&survey.path)).transpose()?,
        })
    }

    fn groups_by_host(&self) -> BTreeMap<&str, Vec<String>> {
        let mut groups: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for (group, members) in self.groups.iter().filter(|(group, _)| *group != "all") {
            for host in members {
                groups.entry(host).or_default().push(group.clone());
            }
        }
        groups
    }

    fn file_name(&self, header: &Header, spool: &Path) -> String {
        // The hash keeps the names of slices that start together apart.
        let tag = hash::sha256(format!("{} {:?} {}", self.started, self.hosts, spool.display()).as_bytes());
        format!("survey-{}-{}.jsonl", header.started.strftime("%Y%m%dT%H%M%S%.3fZ"), &tag[..6])
    }
}

fn plan(spool: &Path) -> Result<Plan> {
    Ok(serde_json::from_slice(&read::named(&spool.join("roster.json"))?)?)
}

/// How many hosts the survey has, once that is known.
pub fn total(spool: &Path) -> Option<usize> {
    plan(spool).ok().map(|plan| plan.hosts.len())
}

pub fn done(spool: &Path) -> usize {
    let entries = std::fs::read_dir(spool).into_iter().flatten().flatten();
    entries.filter(|entry| entry.path().extension().is_some_and(|ending| ending == "host")).count()
}

pub fn is_finished(spool: &Path) -> bool {
    spool.join("finished").exists()
}

pub fn assemble(spool: &Path, folder: &Path) -> Result<Written> {
    if !is_finished(spool) {
        bail!("the survey did not finish, so nothing is written");
    }
    let plan = plan(spool).context("the survey has no list of hosts")?;
    if !folder.exists() {
        atomic::create_directory(folder, 0o700)?;
        atomic::write(&folder.join(".gitignore"), GITIGNORE.as_bytes(), 0o600)?;
    }
    let mut listed = Series::at(&[folder])?;
    listed.pass_over_future(AsOf { now: clock::now(), given: None });
    let earlier = listed.surveys;
    let memory = Memory::of(&earlier)?;
    let targeted: HashSet<&str> = plan.hosts.iter().map(String::as_str).collect();
    let header = plan.header(&targeted, earlier.last())?;
    let left_out = memory.left_out(&header, |host| targeted.contains(host));
    let roster = Roster {
        roster: plan.hosts.iter().map(Into::into).collect(),
        left_out: left_out.iter().map(|record| (&record.host).into()).collect(),
    };

    let mut written = Written { path: folder.join(plan.file_name(&header, spool)), ..Written::default() };
    let mut out = BufWriter::new(atomic::Pending::new(&written.path, 0o600)?);
    line(&mut out, &header)?;
    line(&mut out, &roster)?;
    let mut groups = plan.groups_by_host();
    for host in &plan.hosts {
        let mut record = record(host, &spool.join(hash::sha256(host.as_bytes()) + ".host"));
        record.groups = groups.remove(host.as_str()).unwrap_or_default();
        memory.continue_in(&mut record);
        written.count(&record);
        line(&mut out, &record)?;
    }
    for record in &left_out {
        line(&mut out, record)?;
    }
    out.into_inner().map_err(|error| error.into_error())?.commit()?;
    Ok(written)
}

fn line(out: &mut impl Write, value: &impl Serialize) -> Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    Ok(out.write_all(b"\n")?)
}

fn record(host: &str, path: &Path) -> Record {
    let failed = |cause: String| Spooled { cause: Some(cause), ..Spooled::default() };
    let spooled = match std::fs::read(path) {
        Ok(bytes) => serde_json::from_slice(&bytes)
            .unwrap_or_else(|error| failed(format!("its answer cannot be read: {error}"))),
        Err(_) => failed("Ansible failed before it could connect; survey it with `-- -v` to see why".into()),
    };
    let status = match (&spooled.evidence, spooled.unreachable) {
        (Some(_), _) => Status::Seen,
        (None, true) => Status::Unreachable,
        (None, false) => Status::Failed,
    };
    let observed = spooled.observed.map(|second| time::from_second(second as i64));
    let cause = (status != Status::Seen)
        .then(|| secret::masked_prose(spooled.cause.as_deref().unwrap_or("it gave no evidence")).into());
    Record {
        host: host.into(),
        status,
        cause,
        scope: spooled.scope,
        variables: spooled.variables.map(|variables| masked_variables(variables.into()).into()),
        observed,
        evidence: spooled.evidence,
        ..Record::default()
    }
}

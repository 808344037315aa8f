//! Turns what the survey's action plugin left in a spool directory into a survey file.

use std::collections::{BTreeMap, HashSet};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::history::{Folder, History};
use super::survey::{Header, Record, Roster, Status, VERSION};
use crate::evidence::{Directory, Evidence};
use crate::policy::hierarchy::Scope;
use crate::sys::{atomic, read};
use crate::text::{count, shell_word};
use crate::time;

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
    pub msg: String,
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
    atomic::create_directory(folder, 0o700)?;
    let (earlier, _) = Folder::list(folder)?;
    let history = History::of(&earlier)?;
    let targeted: HashSet<&str> = plan.hosts.iter().map(String::as_str).collect();
    let mut groups: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for (group, members) in plan.groups.iter().filter(|(group, _)| *group != "all") {
        members.iter().for_each(|host| groups.entry(host).or_default().push(group.clone()));
    }
    let header = Header {
        factsd_survey: VERSION,
        started: Timestamp::from_millisecond((plan.started * 1000.0) as i64)?,
        hosts: plan.hosts.len(),
        inventory: plan.inventory.join(","),
        limited: plan.slice
            || plan.groups.get("all").into_iter().flatten().any(|host| !targeted.contains(host.as_str())),
        previous: earlier.last().and_then(|survey| Some(survey.path.file_name()?.to_string_lossy().into())),
    };
    let left_out = history.left_out(&header, |host| targeted.contains(host));
    let roster = Roster {
        roster: plan.hosts.iter().map(Into::into).collect(),
        left_out: left_out.iter().map(|record| (&record.host).into()).collect(),
    };

    // The hash keeps the names of slices that start together apart.
    let tag = read::sha256(format!("{} {:?} {}", plan.started, plan.hosts, spool.display()).as_bytes());
    let path =
        folder.join(format!("survey-{}-{}.jsonl", header.started.strftime("%Y%m%dT%H%M%S%.3fZ"), &tag[..6]));
    let mut written = Written { path, ..Written::default() };
    let mut out = BufWriter::new(atomic::Pending::new(&written.path, 0o600)?);
    line(&mut out, &header).and_then(|()| line(&mut out, &roster))?;
    let mut has_facts = false;
    for host in &plan.hosts {
        let mut record = record(host, &spool.join(read::sha256(host.as_bytes()) + ".host"));
        record.groups = groups.remove(host.as_str()).unwrap_or_default();
        history.continue_in(&mut record);
        let evidence = record.evidence.as_ref();
        has_facts |= evidence.is_some_and(|evidence| !evidence.files.is_empty());
        let unlisted = || evidence?.directories.iter().find_map(Directory::problem);
        match record.cause.clone().or_else(unlisted) {
            Some(cause) => written.unknown.push((host.clone(), cause)),
            None => written.seen += 1,
        }
        line(&mut out, &record)?;
    }
    left_out.iter().try_for_each(|record| line(&mut out, record))?;
    out.into_inner().map_err(|error| error.into_error())?.commit()?;
    written.msg = format!(
        "Surveyed {} ({} seen, {} unknown) into {}{}. Next: factsd audit {}",
        count(header.hosts, "host"),
        written.seen,
        written.unknown.len(),
        written.path.display(),
        if has_facts || written.seen == 0 { "" } else { ", but none has any facts" },
        shell_word(&folder.to_string_lossy())
    );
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
    let cause =
        (status != Status::Seen).then(|| spooled.cause.unwrap_or_else(|| "it gave no evidence".into()));
    Record {
        host: host.into(),
        status,
        cause,
        scope: spooled.scope,
        observed,
        evidence: spooled.evidence,
        ..Record::default()
    }
}
